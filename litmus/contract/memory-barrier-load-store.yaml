name: memory-barrier-load-store
about: >-
  `memory_barrier` keeps an earlier load before a later store.
tags: [contract, barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    seen = volatile_load(wide);
    memory_barrier();
    volatile_store(narrow, 1);
  b: |
    seen = volatile_load(narrow);
    memory_barrier();
    volatile_store(wide, 1);
forbid: a.seen == 1 && b.seen == 1
