name: iriw-unfenced
about: >-
  Independent reads of independent writes: two readers look at two writes in opposite orders. With
  no barriers, they may disagree on which came first.
tags: [classic, unfenced]
shared:
  x: atomic u32
  y: atomic u32
threads:
  write_x: |
    write(x, 1);
  write_y: |
    write(y, 1);
  a: |
    first = read(x);
    second = read(y);
  b: |
    first = read(y);
    second = read(x);
allow: a.first == 1 && a.second == 0 && b.first == 1 && b.second == 0
