name: latch-broken
about: >-
  `reset_latch` has no barrier, so the owner can look for work before its reset is visible. The
  setter finds the latch still set and does nothing, and the owner sleeps for ever. A store passing
  a load is enough, so this hangs on x86 too.
tags: [scenario, synchronisation, broken]
shared:
  work: atomic u32
  is_set: atomic u32 = 1
  maybe_sleeping: atomic u32
  signal: atomic u32
functions:
  set_latch(): |
    memory_barrier();
    if (!read(is_set)) {
      write(is_set, 1);
      memory_barrier();
      if (read(maybe_sleeping)) { write(signal, 1); }
    }
  reset_latch(): |
    write(is_set, 0);
  wait_latch(): |
    write(maybe_sleeping, 1);
    memory_barrier();
    if (!read(is_set)) {
      while (!read(signal)) { spin_delay(); }
    }
    write(maybe_sleeping, 0);
    read_barrier();
threads:
  owner: |
    reset_latch();
    if (!read(work)) {
      wait_latch();
      reset_latch();
      assert(read(work));
    }
  setter: |
    write(work, 1);
    set_latch();
observe: [is_set]
