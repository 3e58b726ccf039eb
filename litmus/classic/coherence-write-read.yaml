name: coherence-write-read
about: >-
  CoWR: a read sees its thread's earlier write, or a newer one. Accesses to one location need no
  barrier for this.
tags: [classic, coherence]
shared:
  x: atomic u32
threads:
  a: |
    write(x, 1);
    seen = read(x);
  b: |
    write(x, 2);
forbid: a.seen == 0 || (a.seen == 2 && x == 1)
