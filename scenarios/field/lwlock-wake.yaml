name: lwlock-wake
about: >-
  PostgreSQL LWLock, 2014: a late unlink overwrites the link of a waiter that queued again. Nothing
  keeps the waker's two stores in order, so the waiter's own barriers cannot save it.
tags: [scenario, field, broken]
shared:
  link: atomic u32
  listlock: atomic u32
  woken: atomic u32
threads:
  waker: |
    atomic_store(link, 1, relaxed);
    atomic_store(woken, 1, relaxed);
  waiter: |
    seen = atomic_load(woken, relaxed);
    held = atomic_exchange(listlock, 1, acquire);
    atomic_thread_fence(acq_rel);
    atomic_store(link, 2, relaxed);
forbid: waiter.seen == 1 && link == 1
