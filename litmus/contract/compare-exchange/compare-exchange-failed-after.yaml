name: compare-exchange-failed-after
about: >-
  A `compare_exchange` that fails is a full barrier, so a write that it saw is visible to everyone
  before its thread goes on. An acquire load does not promise that in C11.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  writer: |
    atomic_store(narrow, 1, relaxed);
  reader: |
    seen = 9;
    compare_exchange(narrow, seen, 5);
    later = atomic_load(wide, relaxed);
  other: |
    atomic_store(wide, 1, relaxed);
    memory_barrier();
    later = atomic_load(narrow, relaxed);
forbid: reader.seen == 1 && reader.later == 0 && other.later == 0
