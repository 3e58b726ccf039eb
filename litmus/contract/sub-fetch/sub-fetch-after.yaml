name: sub-fetch-after
about: >-
  `sub_fetch` is a full barrier, so a later load waits for its store: of two threads that each
  change a word and then load the other's, one sees the change.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32 = 2
  wide: atomic u64 = 2
threads:
  a: |
    sub_fetch(narrow, 1);
    seen = atomic_load(wide, relaxed);
  b: |
    sub_fetch(wide, 1);
    seen = atomic_load(narrow, relaxed);
forbid: a.seen == 2 && b.seen == 2
