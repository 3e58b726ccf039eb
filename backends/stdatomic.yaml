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
known:
  - test: [
      read-membarrier-before, read-membarrier-before-relaxed, read-membarrier-after,
      read-membarrier-across, read-membarrier-as-fence
    ]
    why: >-
      A seq_cst load is no full barrier. On x86-64 and aarch64 it passes an earlier relaxed store.
  - test: [
      write-membarrier-before, write-membarrier-after, write-membarrier-across,
      write-membarrier-as-fence
    ]
    why: >-
      A seq_cst store is no full barrier. On aarch64 a later relaxed access passes it.
  - test: [
      compare-exchange-failed-before, compare-exchange-failed-after, compare-exchange-failed-across,
      compare-exchange-failed-as-fence
    ]
    why: >-
      A seq_cst compare-and-swap that fails is only a seq_cst load. On aarch64 it passes earlier
      accesses.
  - test: [
      exchange-after, exchange-across, compare-exchange-after, compare-exchange-across,
      fetch-add-after, fetch-add-across, fetch-sub-after, fetch-sub-across, fetch-and-after,
      fetch-and-across, fetch-or-after, fetch-or-across, add-fetch-after, add-fetch-across,
      sub-fetch-after, sub-fetch-across, monotonic-advance-after, monotonic-advance-across
    ]
    why: >-
      A seq_cst read-modify-write is no full barrier. Where it is an LL/SC loop, a later relaxed
      load passes its store.
  - test: [
      exchange-before, compare-exchange-before, fetch-add-before, fetch-sub-before,
      fetch-and-before, fetch-or-before, add-fetch-before, sub-fetch-before,
      monotonic-advance-before
    ]
    why: >-
      C11 does not keep a relaxed store before a seq_cst read-modify-write in the order of seq_cst
      accesses, though every standard mapping does.
