name: coherence-read-write
about: >-
  CoRW: a read never sees its thread's later write, nor one that overwrites that. Accesses to one
  location need no barrier for this.
tags: [classic, coherence]
shared:
  x: atomic u32
threads:
  a: |
    seen = read(x);
    write(x, 1);
  b: |
    write(x, 2);
forbid: a.seen == 1 || (a.seen == 2 && x == 2)
