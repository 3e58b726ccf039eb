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
    atomic_store(narrow, 1, relaxed);
    compiler_barrier();
    seen = atomic_load(wide, relaxed);
  b: |
    atomic_store(wide, 1, relaxed);
    compiler_barrier();
    seen = atomic_load(narrow, relaxed);
allow: a.seen == 0 && b.seen == 0
