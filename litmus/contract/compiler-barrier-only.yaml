name: compiler-barrier-only
about: >-
  `compiler_barrier` restrains the compiler and not the processor, so a store may still wait behind
  a later load.
tags: [contract, barrier, unfenced]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    volatile_store(narrow, 1);
    compiler_barrier();
    seen = volatile_load(wide);
  b: |
    volatile_store(wide, 1);
    compiler_barrier();
    seen = volatile_load(narrow);
allow: a.seen == 0 && b.seen == 0
