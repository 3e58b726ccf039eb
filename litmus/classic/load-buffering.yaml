name: load-buffering
about: >-
  Each thread reads one word and then writes the other. With a barrier between the two, they cannot
  both see a write that comes later.
tags: [classic]
shared:
  x: atomic u32
  y: atomic u32
threads:
  a: |
    seen = read(x);
    memory_barrier();
    write(y, 1);
  b: |
    seen = read(y);
    memory_barrier();
    write(x, 1);
forbid: a.seen == 1 && b.seen == 1
