name: compare-exchange-before
about: >-
  A `compare_exchange` that succeeds is a full barrier, so it waits for an earlier store: of two
  threads that each write a word and then use it on the other's, one finds the write.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    atomic_store(narrow, 7, relaxed);
    expected = 0;
    swapped = compare_exchange(wide, expected, 1);
  b: |
    atomic_store(wide, 7, relaxed);
    expected = 0;
    swapped = compare_exchange(narrow, expected, 1);
forbid: a.swapped == 1 && b.swapped == 1
