name: coherence-write-read-fenced
about: >-
  CoWR: a read sees its thread's earlier write, or a newer one. A barrier between them changes
  nothing.
tags: [classic, coherence]
shared:
  x: atomic u32
threads:
  a: |
    write(x, 1);
    memory_barrier();
    seen = read(x);
  b: |
    write(x, 2);
forbid: a.seen == 0 || (a.seen == 2 && x == 1)
