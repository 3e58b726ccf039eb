name: write-membarrier-before
about: >-
  `write_membarrier` is a full barrier, so it waits for an earlier store: when two threads write two
  words in opposite orders, the first writes cannot both last.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    atomic_store(narrow, 1, relaxed);
    write_membarrier(wide, 2);
  b: |
    atomic_store(wide, 1, relaxed);
    write_membarrier(narrow, 2);
forbid: narrow == 1 && wide == 1
