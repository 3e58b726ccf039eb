name: monotonic-advance-after
about: >-
  `monotonic_advance` is a full barrier, so a later load waits for its store: of two threads that
  each change a word and then load the other's, one sees the change.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    monotonic_advance(narrow, 1);
    seen = atomic_load(wide, relaxed);
  b: |
    monotonic_advance(wide, 1);
    seen = atomic_load(narrow, relaxed);
forbid: a.seen == 0 && b.seen == 0
