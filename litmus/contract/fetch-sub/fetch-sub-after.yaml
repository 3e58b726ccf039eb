name: fetch-sub-after
about: >-
  `fetch_sub` is a full barrier, so a later load waits for its store: of two threads that each
  change a word and then load the other's, one sees the change.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32 = 2
  wide: atomic u64 = 2
threads:
  a: |
    fetch_sub(narrow, 1);
    seen = atomic_load(wide, relaxed);
  b: |
    fetch_sub(wide, 1);
    seen = atomic_load(narrow, relaxed);
forbid: a.seen == 2 && b.seen == 2
