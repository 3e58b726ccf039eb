name: mutex-waiters
about: >-
  MariaDB InnoDB: unlock reads the waiters flag too early, and a sleeper is never woken. Neither a
  release store nor an acquire fence keeps a store before a later load, so this fails even on x86.
tags: [scenario, field, broken]
shared:
  free: atomic u32
  waiters: atomic u32
threads:
  waiter: |
    atomic_store(waiters, 1, relaxed);
    atomic_thread_fence(seq_cst);
    retry = atomic_load(free, relaxed);
  owner: |
    atomic_store(free, 1, release);
    atomic_thread_fence(acquire);
    wake = atomic_load(waiters, relaxed);
forbid: waiter.retry == 0 && owner.wake == 0
