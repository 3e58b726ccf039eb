name: coherence-read-write-fenced
about: >-
  CoRW: a read never sees its thread's later write, nor one that overwrites that. A barrier between
  them changes nothing.
tags: [classic, coherence]
shared:
  x: atomic u32
threads:
  a: |
    seen = read(x);
    memory_barrier();
    write(x, 1);
  b: |
    write(x, 2);
forbid: a.seen == 1 || (a.seen == 2 && x == 2)
