name: fetch-and-after
about: >-
  `fetch_and` is a full barrier, so a later load waits for its store: of two threads that each
  change a word and then load the other's, one sees the change.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32 = 1
  wide: atomic u64 = 1
threads:
  a: |
    fetch_and(narrow, 0);
    seen = atomic_load(wide, relaxed);
  b: |
    fetch_and(wide, 0);
    seen = atomic_load(narrow, relaxed);
forbid: a.seen == 1 && b.seen == 1
