name: rwc-unfenced
about: >-
  Read-to-write causality: a reader sees x written and y not yet, so x came first. With no barriers,
  the thread that writes y may still miss x, even on x86.
tags: [classic, unfenced]
shared:
  x: atomic u32
  y: atomic u32
threads:
  writer: |
    write(x, 1);
  reader: |
    first = read(x);
    second = read(y);
  other: |
    write(y, 1);
    seen = read(x);
allow: reader.first == 1 && reader.second == 0 && other.seen == 0
