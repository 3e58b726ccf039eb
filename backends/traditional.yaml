name: traditional
about: The documented contract, with volatile accesses and a full barrier wherever one is promised.
flag: { width: u32, free: 0 }
ops:
  init(x, v): x = v
  read(x): return volatile_load(x)
  write(x, v): volatile_store(x, v)
  unlocked_write(x, v): volatile_store(x, v)

  read_acquire(x): return atomic_load(x, acquire)
  write_release(x, v): atomic_store(x, v, release)

  read_membarrier(x): |
    atomic_thread_fence(seq_cst);
    value = atomic_load(x, relaxed);
    atomic_thread_fence(seq_cst);
    return value;
  write_membarrier(x, v): |
    atomic_thread_fence(seq_cst);
    atomic_store(x, v, relaxed);
    atomic_thread_fence(seq_cst);
  exchange(x, v): |
    atomic_thread_fence(seq_cst);
    old = atomic_exchange(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return old;
  compare_exchange(x, expected, new): |
    atomic_thread_fence(seq_cst);
    swapped = atomic_compare_exchange(x, expected, new, relaxed, relaxed);
    atomic_thread_fence(seq_cst);
    return swapped;
  fetch_add(x, v): |
    atomic_thread_fence(seq_cst);
    old = atomic_fetch_add(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return old;
  fetch_sub(x, v): |
    atomic_thread_fence(seq_cst);
    old = atomic_fetch_sub(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return old;
  fetch_and(x, v): |
    atomic_thread_fence(seq_cst);
    old = atomic_fetch_and(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return old;
  fetch_or(x, v): |
    atomic_thread_fence(seq_cst);
    old = atomic_fetch_or(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return old;

  init_flag(f): f = 0
  test_set_flag(f): return atomic_exchange(f, 1, acquire) == 0
  unlocked_test_flag(f): return volatile_load(f) == 0
  clear_flag(f): atomic_store(f, 0, release)

  compiler_barrier(): memory_clobber()
  read_barrier(): memory_clobber(); atomic_thread_fence(acquire)
  write_barrier(): memory_clobber(); atomic_thread_fence(release)
  memory_barrier(): memory_clobber(); atomic_thread_fence(seq_cst)
  spin_delay(): return
c:
  # A locked instruction is a full barrier by itself.
  x86_64:
    ops:
      exchange(x, v): return __atomic_exchange_n(x, v, __ATOMIC_SEQ_CST);
      compare_exchange(x, expected, new): |
        return __atomic_compare_exchange_n(x, expected, new, 0, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST);
      fetch_add(x, v): return __atomic_fetch_add(x, v, __ATOMIC_SEQ_CST);
      fetch_sub(x, v): return __atomic_fetch_sub(x, v, __ATOMIC_SEQ_CST);
      fetch_and(x, v): return __atomic_fetch_and(x, v, __ATOMIC_SEQ_CST);
      fetch_or(x, v): return __atomic_fetch_or(x, v, __ATOMIC_SEQ_CST);
