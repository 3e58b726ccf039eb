name: condition-variable-broken
about: >-
  To save taking the lock, the signaller first peeks at the wait list. That load can overtake its
  store to the condition, so it sees no sleeper while the sleeper sees no condition, and the wake-up
  is lost. This hangs on x86 too.
tags: [scenario, synchronisation, broken]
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
    if (read(sleepers)) { signal(); }
observe: [woken]
