name: lwlock-broken
about: >-
  The LWLock's holder unlinks a waiter and wakes it with no `write_barrier` in between. The waiter
  can run, queue on another lock, and have its new link overwritten by the late unlink, which
  corrupts that list.
tags: [scenario, synchronisation, broken]
shared:
  state: atomic u32 = 1
  waiting: atomic u32
  queued: plain u32
  link: plain u32
  count: plain u32
functions:
  attempt(): |
    old = read(state);
    while (!compare_exchange(state, old, old | 1)) {}
    return !(old & 1);
  lock_list(): |
    while (fetch_or(state, 4) & 4) { spin_delay(); }
  sleep(): |
    while (read(waiting)) { spin_delay(); }
    memory_barrier();
  leave_list(): |
    lock_list();
    listed = queued;
    queued = 0;
    fetch_and(state, ~6);
    // If the holder took us off the list, its wake-up is on the way.
    if (!listed) { sleep(); }
threads:
  holder: |
    count = count + 1;
    if (sub_fetch(state, 1) & 2) {
      lock_list();
      sleeper = queued;
      queued = 0;
      fetch_and(state, ~6);
      if (sleeper) {
        link = 0;
        write(waiting, 0);
      }
    }
  waiter: |
    if (!attempt()) {
      lock_list();
      write(waiting, 1);
      link = 1;
      queued = 1;
      fetch_or(state, 2);
      fetch_and(state, ~4);
      // The holder may have left before it could see us queued.
      if (attempt()) {
        leave_list();
      } else {
        sleep();
        assert(attempt());
      }
    }
    count = count + 1;
    // Queue on some other lock.
    link = 2;
forbid: count != 2 || link != 2
