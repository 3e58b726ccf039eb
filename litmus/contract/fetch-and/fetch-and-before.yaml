name: fetch-and-before
about: >-
  `fetch_and` is a full barrier, so it waits for an earlier store: of two threads that each write a
  word and then use it on the other's, one finds the write.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32 = 1
  wide: atomic u64 = 1
threads:
  a: |
    atomic_store(narrow, 7, relaxed);
    seen = fetch_and(wide, 0);
  b: |
    atomic_store(wide, 7, relaxed);
    seen = fetch_and(narrow, 0);
forbid: a.seen == 1 && b.seen == 1
