name: s-unfenced
about: >-
  S: one thread writes x and then a flag, and another sees the flag and overwrites x. With no
  barriers, Arm and RISC-V may let the first write land last.
tags: [classic, unfenced]
shared:
  x: atomic u32
  ready: atomic u32
threads:
  a: |
    write(x, 1);
    write(ready, 1);
  b: |
    seen = read(ready);
    write(x, 2);
allow: b.seen == 1 && x == 1
