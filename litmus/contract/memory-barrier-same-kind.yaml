name: memory-barrier-same-kind
about: >-
  `memory_barrier` keeps a store before a later store, and a load before a later load.
tags: [contract, barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  writer: |
    volatile_store(wide, 42);
    memory_barrier();
    volatile_store(narrow, 1);
  reader: |
    seen = volatile_load(narrow);
    memory_barrier();
    value = volatile_load(wide);
forbid: reader.seen == 1 && reader.value != 42
