name: write-membarrier-across
about: >-
  `write_membarrier` is a full barrier, so it can stand in for `memory_barrier` between a store and
  a load of other locations.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
  a_flag: atomic u32
  b_flag: atomic u32
threads:
  a: |
    atomic_store(a_flag, 1, relaxed);
    write_membarrier(narrow, 1);
    seen = atomic_load(b_flag, relaxed);
  b: |
    atomic_store(b_flag, 1, relaxed);
    write_membarrier(wide, 1);
    seen = atomic_load(a_flag, relaxed);
forbid: a.seen == 0 && b.seen == 0
