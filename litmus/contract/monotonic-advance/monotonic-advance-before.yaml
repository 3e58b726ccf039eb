name: monotonic-advance-before
about: >-
  A `monotonic_advance` that advances is a full barrier, so it waits for an earlier store: of two
  threads that each write a word and then use it on the other's, one finds the write.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    atomic_store(narrow, 7, relaxed);
    seen = monotonic_advance(wide, 1);
  b: |
    atomic_store(wide, 7, relaxed);
    seen = monotonic_advance(narrow, 1);
forbid: a.seen == 1 && b.seen == 1
