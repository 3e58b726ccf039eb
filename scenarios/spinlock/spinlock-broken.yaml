name: spinlock-broken
about: >-
  The lock is freed by a bare `write`. That works on x86, where stores stay in order. On Arm and
  RISC-V it can overtake the update that it guards, and the next holder counts from a stale value.
tags: [scenario, synchronisation, broken]
shared:
  lock: atomic u32
  count: plain u32
functions:
  increment(): |
    while (exchange(lock, 1)) {
      while (read(lock)) { spin_delay(); }
    }
    count = count + 1;
    write(lock, 0);
threads:
  a: |
    increment();
  b: |
    increment();
forbid: count != 2
