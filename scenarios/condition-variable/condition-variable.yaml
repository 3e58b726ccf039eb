name: condition-variable
about: >-
  A condition variable, as in PostgreSQL: the sleeper joins the wait list and then tests its
  condition; the signaller makes the condition true and then looks at the list. Both hold the list's
  lock, so whichever comes second sees what the first did, and no wake-up is lost.
tags: [scenario, synchronisation]
shared:
  mutex: flag
  sleepers: atomic u32
  ready: atomic u32
  woken: atomic u32
functions:
  lock(): |
    while (!test_set_flag(mutex)) { spin_delay(); }
  signal(): |
    lock();
    found = read(sleepers);
    write(sleepers, 0);
    clear_flag(mutex);
    if (found) { write_release(woken, 1); }
threads:
  sleeper: |
    lock();
    write(sleepers, 1);
    clear_flag(mutex);
    if (!read(ready)) {
      while (!read_acquire(woken)) { spin_delay(); }
      assert(read(ready));
    }
  signaller: |
    write(ready, 1);
    signal();
observe: [woken]
