name: coherence-read-read
about: >-
  CoRR: of two reads, the second never sees an older value than the first. Accesses to one location
  need no barrier for this.
tags: [classic, coherence]
shared:
  x: atomic u32
threads:
  writer: |
    write(x, 1);
  reader: |
    first = read(x);
    second = read(x);
forbid: reader.first == 1 && reader.second == 0
