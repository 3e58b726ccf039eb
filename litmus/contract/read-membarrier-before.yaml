name: read-membarrier-before
about: >-
  `read_membarrier` is a full barrier, so it waits for an earlier store: of two threads that each
  write a word and then use it on the other's, one finds the write.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    write(narrow, 1);
    seen = read_membarrier(wide);
  b: |
    write(wide, 1);
    seen = read_membarrier(narrow);
forbid: a.seen == 0 && b.seen == 0
