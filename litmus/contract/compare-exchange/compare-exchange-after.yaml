name: compare-exchange-after
about: >-
  `compare_exchange` is a full barrier, so a later load waits for its store: of two threads that
  each change a word and then load the other's, one sees the change.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    expected = 0;
    compare_exchange(narrow, expected, 1);
    seen = atomic_load(wide, relaxed);
  b: |
    expected = 0;
    compare_exchange(wide, expected, 1);
    seen = atomic_load(narrow, relaxed);
forbid: a.seen == 0 && b.seen == 0
