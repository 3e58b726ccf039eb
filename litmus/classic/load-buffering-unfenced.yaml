name: load-buffering-unfenced
about: >-
  Each thread reads one word and then writes the other. With no barrier, Arm and RISC-V may let each
  read see the other's later write. RC11 forbids that, so only the architecture models show it.
tags: [classic, unfenced]
shared:
  x: atomic u32
  y: atomic u32
threads:
  a: |
    seen = read(x);
    write(y, 1);
  b: |
    seen = read(y);
    write(x, 1);
allow: a.seen == 1 && b.seen == 1
