name: two-plus-two-writes
about: >-
  2+2W: two threads write the same two words in opposite orders. With barriers, the two first writes
  cannot both be the ones that last. C11 needs full barriers for this, though only writes are
  involved.
tags: [classic]
shared:
  x: atomic u32
  y: atomic u32
threads:
  a: |
    write(x, 1);
    memory_barrier();
    write(y, 2);
  b: |
    write(y, 1);
    memory_barrier();
    write(x, 2);
forbid: x == 1 && y == 1
