name: compare-exchange-failed-before
about: >-
  A `compare_exchange` that fails is a full barrier, so it waits for an earlier store: of two
  threads that each write a word and then use it on the other's, one finds the write.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    atomic_store(narrow, 7, relaxed);
    seen = 9;
    compare_exchange(wide, seen, 5);
  b: |
    atomic_store(wide, 7, relaxed);
    seen = 9;
    compare_exchange(narrow, seen, 5);
forbid: a.seen == 0 && b.seen == 0
