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

  init_u128(x, v): volatile_store(x, v)
  read_u128(x): return atomic_load(x, relaxed)
  write_u128(x, v): atomic_store(x, v, relaxed)
  read_acquire_u128(x): return read(x)
  write_release_u128(x, v): write(x, v)
  read_membarrier_u128(x): return read(x)
  write_membarrier_u128(x, v): write(x, v)

  init_flag(f): volatile_store(f, 0)
  test_set_flag(f): return atomic_exchange(f, 1, relaxed) == 0
  unlocked_test_flag(f): return volatile_load(f) == 0
  clear_flag(f): volatile_store(f, 0)

  compiler_barrier(): memory_clobber()
  read_barrier(): memory_clobber()
  write_barrier(): memory_clobber()
  memory_barrier(): memory_clobber()
  spin_delay(): memory_clobber()

  # control.rs adds the read-modify-writes.
