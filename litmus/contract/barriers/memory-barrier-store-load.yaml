name: memory-barrier-store-load
about: >-
  `memory_barrier` keeps an earlier store before a later load, which no other barrier does.
tags: [contract, barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    atomic_store(narrow, 1, relaxed);
    memory_barrier();
    seen = atomic_load(wide, relaxed);
  b: |
    atomic_store(wide, 1, relaxed);
    memory_barrier();
    seen = atomic_load(narrow, relaxed);
forbid: a.seen == 0 && b.seen == 0
