name: memory-barrier-store-load
about: >-
  `memory_barrier` keeps an earlier store before a later load, which no other barrier does.
tags: [contract, barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    volatile_store(narrow, 1);
    memory_barrier();
    seen = volatile_load(wide);
  b: |
    volatile_store(wide, 1);
    memory_barrier();
    seen = volatile_load(narrow);
forbid: a.seen == 0 && b.seen == 0
