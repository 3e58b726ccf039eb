name: read-membarrier-before-relaxed
about: >-
  `read_membarrier` waits for any earlier store, and not only for one made by `write`, which a
  backend could fence by itself.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    atomic_store(narrow, 1, relaxed);
    seen = read_membarrier(wide);
  b: |
    atomic_store(wide, 1, relaxed);
    seen = read_membarrier(narrow);
forbid: a.seen == 0 && b.seen == 0
