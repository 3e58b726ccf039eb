name: type-cache
about: >-
  CPython, 2024: a sequence lock lets a reader keep a half-written entry. Acquire and release each
  hold in one direction, and both here face away from the data: its stores can pass the first count,
  and its loads the last.
tags: [scenario, field, broken]
shared:
  name: atomic u32
  seq: atomic u32
  value: atomic u32
threads:
  writer: |
    atomic_compare_exchange(seq, old, 1, seq_cst, seq_cst);
    atomic_store(value, 1, relaxed);
    atomic_store(name, 1, relaxed);
    atomic_store(seq, 2, seq_cst);
  reader: |
    first = atomic_load(seq, acquire);
    n = atomic_load(name, relaxed);
    v = atomic_load(value, relaxed);
    last = atomic_load(seq, acquire);
forbid: reader.first == 0 && reader.last == 0 && reader.n != reader.v
