name: iriw
about: >-
  Independent reads of independent writes: two readers look at two writes in opposite orders. With
  full barriers, they agree on which came first.
tags: [classic]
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
    memory_barrier();
    second = read(y);
  b: |
    first = read(y);
    memory_barrier();
    second = read(x);
forbid: a.first == 1 && a.second == 0 && b.first == 1 && b.second == 0
