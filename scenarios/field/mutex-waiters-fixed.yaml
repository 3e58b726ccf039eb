name: mutex-waiters-fixed
about: >-
  The repair of `mutex-waiters` (MariaDB InnoDB). Both sides have a seq_cst fence between their
  store and their load.
tags: [scenario, field]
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
    atomic_thread_fence(seq_cst);
    wake = atomic_load(waiters, relaxed);
forbid: waiter.retry == 0 && owner.wake == 0
