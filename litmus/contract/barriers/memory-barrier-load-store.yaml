name: memory-barrier-load-store
about: >-
  `memory_barrier` keeps an earlier load before a later store.
tags: [contract, barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    seen = atomic_load(wide, relaxed);
    memory_barrier();
    atomic_store(narrow, 1, relaxed);
  b: |
    seen = atomic_load(narrow, relaxed);
    memory_barrier();
    atomic_store(wide, 1, relaxed);
forbid: a.seen == 1 && b.seen == 1
