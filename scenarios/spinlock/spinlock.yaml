name: spinlock
about: >-
  A test-and-test-and-set lock around a plain counter. A waiter spins on `read`, which keeps the
  cache line shared and needs no ordering: the `exchange` that takes the lock acquires, and the
  store that frees it releases.
tags: [scenario, synchronisation]
shared:
  lock: atomic u32
  count: plain u32
functions:
  increment(): |
    while (exchange(lock, 1)) {
      while (read(lock)) { spin_delay(); }
    }
    count = count + 1;
    write_release(lock, 0);
threads:
  a: |
    increment();
  b: |
    increment();
forbid: count != 2
