# What `litmus fix --backend stdatomic --keep read=relaxed` finds.
name: stdatomic-fenced
about: stdatomic with a relaxed `read`, and real fences wherever a full barrier is promised.
extends: stdatomic
ops:
  read(x): return atomic_load(x, relaxed)
  read_membarrier(x): |
    atomic_thread_fence(seq_cst);
    result = atomic_load(x, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  write_membarrier(x, v): |
    atomic_thread_fence(seq_cst);
    atomic_store(x, v, relaxed);
    atomic_thread_fence(seq_cst);
  exchange(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_exchange(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  compare_exchange(x, expected, new): |
    atomic_thread_fence(seq_cst);
    result = atomic_compare_exchange(x, expected, new, relaxed, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  fetch_add(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_add(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  fetch_sub(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_sub(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  fetch_and(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_and(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  fetch_or(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_or(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
