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
    write(narrow, 1);
  reader: |
    seen = 9;
    compare_exchange(narrow, seen, 5);
    later = atomic_load(wide, relaxed);
  other: |
    write(wide, 1);
    memory_barrier();
    later = read(narrow);
forbid: reader.seen == 1 && reader.later == 0 && other.later == 0
