name: store-buffering
about: >-
  Each thread writes its own word and then reads the other's. With a full barrier between the two,
  at least one sees the other's write.
tags: [classic]
shared:
  x: atomic u32
  y: atomic u32
threads:
  a: |
    write(x, 1);
    memory_barrier();
    seen = read(y);
  b: |
    write(y, 1);
    memory_barrier();
    seen = read(x);
forbid: a.seen == 0 && b.seen == 0
