name: compiler-barrier-keeps-stores
about: >-
  `compiler_barrier` holds back the compiler: a plain store before it is neither dropped nor sunk,
  so a thread that waits for it goes on.
tags: [contract, compiler, barrier]
shared:
  data: plain u32
  seen: atomic u32
threads:
  writer: |
    data = 1;
    compiler_barrier();
    while (!volatile_load(seen)) {}
    data = 2;
  reader: |
    while (!data) { memory_clobber(); }
    volatile_store(seen, 1);
observe: [data]
