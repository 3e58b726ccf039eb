name: fetch-add-relaxed-values.fenced
about: >-
  A `fetch_add_relaxed` of 0 whose result is unused is still an update. One of two such reads what the
  other wrote, so the fences around them pair up.
tags: [contract, values, fetch-add, compiler]
shared:
  x: atomic u32
  y: atomic u32
  gate: atomic u32
threads:
  a: |
    atomic_store(x, 1, relaxed);
    atomic_thread_fence(release);
    fetch_add_relaxed(gate, 0);
    atomic_thread_fence(acquire);
    seen = atomic_load(y, relaxed);
  b: |
    atomic_store(y, 1, relaxed);
    atomic_thread_fence(release);
    fetch_add_relaxed(gate, 0);
    atomic_thread_fence(acquire);
    seen = atomic_load(x, relaxed);
forbid: a.seen == 0 && b.seen == 0
