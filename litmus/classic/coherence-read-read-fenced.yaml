name: coherence-read-read-fenced
about: >-
  CoRR: of two reads, the second never sees an older value than the first. A barrier between them
  changes nothing.
tags: [classic, coherence]
shared:
  x: atomic u32
threads:
  writer: |
    write(x, 1);
  reader: |
    first = read(x);
    read_barrier();
    second = read(x);
forbid: reader.first == 1 && reader.second == 0
