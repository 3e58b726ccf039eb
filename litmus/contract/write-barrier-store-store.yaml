name: write-barrier-store-store
about: >-
  `write_barrier` keeps an earlier store before a later store.
tags: [contract, barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  writer: |
    volatile_store(wide, 42);
    write_barrier();
    volatile_store(narrow, 1);
  reader: |
    seen = volatile_load(narrow);
    atomic_thread_fence(seq_cst);
    value = volatile_load(wide);
forbid: reader.seen == 1 && reader.value != 42
