name: flag-handover.store
about: >-
  `test_set_flag` acquires, so a later store waits for it with no dependency: the holder before
  cannot see that store.
tags: [contract, flag, one-way]
shared:
  lock: flag
  reply: atomic u32
threads:
  first: |
    held = test_set_flag(lock);
    if (held) {
      early = volatile_load(reply);
      atomic_thread_fence(seq_cst);
      clear_flag(lock);
    }
  second: |
    took = test_set_flag(lock);
    volatile_store(reply, 1);
forbid: first.held && second.took && first.early
