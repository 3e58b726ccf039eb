name: coherence-write-write-fenced
about: >-
  CoWW: a thread's two writes take effect in its order. A barrier between them changes nothing.
tags: [classic, coherence]
shared:
  x: atomic u32
threads:
  writer: |
    write(x, 1);
    write_barrier();
    write(x, 2);
  reader: |
    first = read(x);
    second = read(x);
forbid: x != 2 || reader.first > reader.second
