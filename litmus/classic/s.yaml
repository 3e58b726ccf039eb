name: s
about: >-
  S: one thread writes x and then a flag, and another sees the flag and overwrites x. With barriers,
  the overwrite is the value that lasts.
tags: [classic]
shared:
  x: atomic u32
  ready: atomic u32
threads:
  a: |
    write(x, 1);
    write_barrier();
    write(ready, 1);
  b: |
    seen = read(ready);
    memory_barrier();
    write(x, 2);
forbid: b.seen == 1 && x == 1
