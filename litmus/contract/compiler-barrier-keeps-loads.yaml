name: compiler-barrier-keeps-loads
about: >-
  `compiler_barrier` holds back the compiler: a plain load after it is not reused, so a loop that
  waits on one ends.
tags: [contract, compiler, barrier]
shared:
  data: plain u32
threads:
  writer: |
    data = 1;
  reader: |
    while (!data) { compiler_barrier(); }
observe: [data]
