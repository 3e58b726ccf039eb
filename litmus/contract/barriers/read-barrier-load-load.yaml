name: read-barrier-load-load
about: >-
  `read_barrier` keeps an earlier load before a later load.
tags: [contract, barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  writer: |
    atomic_store(wide, 42, relaxed);
    memory_barrier();
    atomic_store(narrow, 1, relaxed);
  reader: |
    seen = atomic_load(narrow, relaxed);
    read_barrier();
    value = atomic_load(wide, relaxed);
forbid: reader.seen == 1 && reader.value != 42
