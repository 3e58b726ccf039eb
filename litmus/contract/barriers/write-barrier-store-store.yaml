name: write-barrier-store-store
about: >-
  `write_barrier` keeps an earlier store before a later store.
tags: [contract, barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  writer: |
    atomic_store(wide, 42, relaxed);
    write_barrier();
    atomic_store(narrow, 1, relaxed);
  reader: |
    seen = atomic_load(narrow, relaxed);
    memory_barrier();
    value = atomic_load(wide, relaxed);
forbid: reader.seen == 1 && reader.value != 42
