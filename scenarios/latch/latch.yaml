name: latch
about: >-
  A latch, as in PostgreSQL: its owner resets it, looks for work, and sleeps until it is set. It
  starts set, from an earlier wake-up. Twice, each side stores to one word and then loads another
  (work against the reset, and the set against going to sleep), so each of the four places needs a
  full barrier.
tags: [scenario, synchronisation]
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
    memory_barrier();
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
