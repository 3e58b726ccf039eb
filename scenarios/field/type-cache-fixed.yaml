name: type-cache-fixed
about: >-
  The repair of `type-cache` (CPython, 2024). A release fence follows the writer's first count, and
  an acquire fence precedes the reader's last.
tags: [scenario, field]
shared:
  name: atomic u32
  seq: atomic u32
  value: atomic u32
threads:
  writer: |
    atomic_compare_exchange(seq, old, 1, seq_cst, seq_cst);
    atomic_thread_fence(release);
    atomic_store(value, 1, relaxed);
    atomic_store(name, 1, relaxed);
    atomic_store(seq, 2, seq_cst);
  reader: |
    first = atomic_load(seq, acquire);
    n = atomic_load(name, relaxed);
    v = atomic_load(value, relaxed);
    atomic_thread_fence(acquire);
    last = atomic_load(seq, acquire);
forbid: reader.first == 0 && reader.last == 0 && reader.n != reader.v
