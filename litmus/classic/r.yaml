name: r
about: >-
  R: one thread writes x and then y, and another writes y and then reads x. With full barriers, if
  the second write to y is the later one, the read sees x.
tags: [classic]
shared:
  x: atomic u32
  y: atomic u32
threads:
  a: |
    write(x, 1);
    memory_barrier();
    write(y, 1);
  b: |
    write(y, 2);
    memory_barrier();
    seen = read(x);
forbid: y == 2 && b.seen == 0
