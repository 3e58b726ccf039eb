name: unordered
about: The controls' backend. It keeps atomicity and holds the compiler back, and leaves the CPU free.
ops:
  init(x, v): volatile_store(x, v)
  read(x): return volatile_load(x)
  write(x, v): volatile_store(x, v)
  unlocked_write(x, v): volatile_store(x, v)
  read_acquire(x): return volatile_load(x)
  write_release(x, v): volatile_store(x, v)
  read_membarrier(x): return volatile_load(x)
  write_membarrier(x, v): volatile_store(x, v)

  exchange(x, v): return atomic_exchange(x, v, relaxed)
  compare_exchange(x, expected, new): return atomic_compare_exchange(x, expected, new, relaxed, relaxed)
  fetch_add(x, v): return atomic_fetch_add(x, v, relaxed)
  fetch_sub(x, v): return atomic_fetch_sub(x, v, relaxed)
  fetch_and(x, v): return atomic_fetch_and(x, v, relaxed)
  fetch_or(x, v): return atomic_fetch_or(x, v, relaxed)

  init_flag(f): volatile_store(f, 0)
  test_set_flag(f): return atomic_exchange(f, 1, relaxed) == 0
  unlocked_test_flag(f): return volatile_load(f) == 0
  clear_flag(f): volatile_store(f, 0)

  compiler_barrier(): memory_clobber()
  read_barrier(): memory_clobber()
  write_barrier(): memory_clobber()
  memory_barrier(): memory_clobber()
  spin_delay(): memory_clobber()
