name: read-barrier-load-load
about: >-
  `read_barrier` keeps an earlier load before a later load.
tags: [contract, barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  writer: |
    volatile_store(wide, 42);
    atomic_thread_fence(seq_cst);
    volatile_store(narrow, 1);
  reader: |
    seen = volatile_load(narrow);
    read_barrier();
    value = volatile_load(wide);
forbid: reader.seen == 1 && reader.value != 42
