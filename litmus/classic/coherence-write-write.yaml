name: coherence-write-write
about: >-
  CoWW: a thread's two writes take effect in its order. Accesses to one location need no barrier for
  this.
tags: [classic, coherence]
shared:
  x: atomic u32
threads:
  writer: |
    write(x, 1);
    write(x, 2);
  reader: |
    first = read(x);
    second = read(x);
forbid: x != 2 || reader.first > reader.second
