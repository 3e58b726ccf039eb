name: lwlock-wake-fixed
about: >-
  The repair of `lwlock-wake` (PostgreSQL LWLock, 2014). A release fence completes the unlink before
  the wake-up.
tags: [scenario, field]
shared:
  link: atomic u32
  listlock: atomic u32
  woken: atomic u32
threads:
  waker: |
    atomic_store(link, 1, relaxed);
    atomic_thread_fence(release);
    atomic_store(woken, 1, relaxed);
  waiter: |
    seen = atomic_load(woken, relaxed);
    held = atomic_exchange(listlock, 1, acquire);
    atomic_thread_fence(acq_rel);
    atomic_store(link, 2, relaxed);
forbid: waiter.seen == 1 && link == 1
