name: init-flag-values
about: >-
  `init_flag` leaves a flag free, whatever it held, for the thread that is handed it afterwards.
tags: [contract, flag, values]
shared:
  lock: flag
  ready: atomic u32
threads:
  owner: |
    test_set_flag(lock);
    init_flag(lock);
    atomic_thread_fence(release);
    volatile_store(ready, 1);
  user: |
    seen = volatile_load(ready);
    atomic_thread_fence(acquire);
    if (seen) { took = test_set_flag(lock); }
forbid: user.took != user.seen || lock != user.seen
