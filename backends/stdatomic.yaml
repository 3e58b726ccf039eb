name: stdatomic
about: The port to <stdatomic.h>, in which seq_cst operations stand in for full barriers.
flag: { width: u32, free: 1 }
ops:
  init(x, v): x = v
  read(x): return atomic_load(x, seq_cst)
  write(x, v): atomic_store(x, v, relaxed)
  unlocked_write(x, v): atomic_store(x, v, relaxed)

  read_acquire(x): return atomic_load(x, acquire)
  write_release(x, v): atomic_store(x, v, release)

  read_membarrier(x): return atomic_load(x, seq_cst)
  write_membarrier(x, v): atomic_store(x, v, seq_cst)
  exchange(x, v): return atomic_exchange(x, v, seq_cst)
  compare_exchange(x, expected, new): return atomic_compare_exchange(x, expected, new, seq_cst, seq_cst)
  fetch_add(x, v): return atomic_fetch_add(x, v, seq_cst)
  fetch_sub(x, v): return atomic_fetch_sub(x, v, seq_cst)
  fetch_and(x, v): return atomic_fetch_and(x, v, seq_cst)
  fetch_or(x, v): return atomic_fetch_or(x, v, seq_cst)

  init_flag(f): f = 1
  test_set_flag(f): return atomic_fetch_and(f, 0, acquire) != 0
  unlocked_test_flag(f): return atomic_load(f, relaxed) != 0
  clear_flag(f): atomic_store(f, 1, release)

  compiler_barrier(): atomic_signal_fence(seq_cst)
  read_barrier(): atomic_signal_fence(acquire); atomic_thread_fence(acquire)
  write_barrier(): atomic_signal_fence(release); atomic_thread_fence(release)
  memory_barrier(): atomic_signal_fence(seq_cst); atomic_thread_fence(seq_cst)
  spin_delay(): return
