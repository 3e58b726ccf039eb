name: rwc
about: >-
  Read-to-write causality: a reader sees x written and y not yet, so x came first. With full
  barriers, the thread that writes y must then see x.
tags: [classic]
shared:
  x: atomic u32
  y: atomic u32
threads:
  writer: |
    write(x, 1);
  reader: |
    first = read(x);
    memory_barrier();
    second = read(y);
  other: |
    write(y, 1);
    memory_barrier();
    seen = read(x);
forbid: reader.first == 1 && reader.second == 0 && other.seen == 0
