name: smr-enter
about: >-
  FreeBSD SMR: the reclaimer misses a reader that announced itself with an acquire add. Acquire
  holds later loads behind the add's load, and not behind its store.
tags: [scenario, field, broken]
shared:
  active: atomic u32
  unlinked: atomic u32
threads:
  reader: |
    old = atomic_fetch_add(active, 1, acquire);
    gone = atomic_load(unlinked, relaxed);
  reclaimer: |
    atomic_store(unlinked, 1, relaxed);
    atomic_thread_fence(seq_cst);
    readers = atomic_load(active, relaxed);
forbid: reader.gone == 0 && reclaimer.readers == 0
