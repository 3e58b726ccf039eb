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

  # The optional operations.
  compare_exchange_weak(x, expected, new): |
    atomic_thread_fence(seq_cst);
    result = atomic_compare_exchange_weak(x, expected, new, relaxed, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  fetch_xor(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_xor(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  test_and_set_bit(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_or(x, 1 << v, relaxed) >> v & 1;
    atomic_thread_fence(seq_cst);
    return result;
  test_and_clear_bit(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_and(x, ~(1 << v), relaxed) >> v & 1;
    atomic_thread_fence(seq_cst);
    return result;

  exchange_relaxed(x, v): return atomic_exchange(x, v, relaxed)
  compare_exchange_relaxed(x, expected, new): return atomic_compare_exchange(x, expected, new, relaxed, relaxed)
  compare_exchange_weak_relaxed(x, expected, new): return atomic_compare_exchange_weak(x, expected, new, relaxed, relaxed)
  fetch_add_relaxed(x, v): return atomic_fetch_add(x, v, relaxed)
  fetch_sub_relaxed(x, v): return atomic_fetch_sub(x, v, relaxed)
  fetch_and_relaxed(x, v): return atomic_fetch_and(x, v, relaxed)
  fetch_or_relaxed(x, v): return atomic_fetch_or(x, v, relaxed)
  fetch_xor_relaxed(x, v): return atomic_fetch_xor(x, v, relaxed)
  test_and_set_bit_relaxed(x, v): return atomic_fetch_or(x, 1 << v, relaxed) >> v & 1
  test_and_clear_bit_relaxed(x, v): return atomic_fetch_and(x, ~(1 << v), relaxed) >> v & 1

  exchange_acquire(x, v): return atomic_exchange(x, v, acquire)
  compare_exchange_acquire(x, expected, new): return atomic_compare_exchange(x, expected, new, acquire, acquire)
  compare_exchange_weak_acquire(x, expected, new): return atomic_compare_exchange_weak(x, expected, new, acquire, acquire)
  fetch_add_acquire(x, v): return atomic_fetch_add(x, v, acquire)
  fetch_sub_acquire(x, v): return atomic_fetch_sub(x, v, acquire)
  fetch_and_acquire(x, v): return atomic_fetch_and(x, v, acquire)
  fetch_or_acquire(x, v): return atomic_fetch_or(x, v, acquire)
  fetch_xor_acquire(x, v): return atomic_fetch_xor(x, v, acquire)
  test_and_set_bit_acquire(x, v): return atomic_fetch_or(x, 1 << v, acquire) >> v & 1
  test_and_clear_bit_acquire(x, v): return atomic_fetch_and(x, ~(1 << v), acquire) >> v & 1

  exchange_release(x, v): return atomic_exchange(x, v, release)
  # With a fence, since gcc 12 gives a compare-and-swap no release ordering on RISC-V.
  compare_exchange_release(x, expected, new): |
    atomic_thread_fence(release);
    return atomic_compare_exchange(x, expected, new, relaxed, relaxed);
  compare_exchange_weak_release(x, expected, new): |
    atomic_thread_fence(release);
    return atomic_compare_exchange_weak(x, expected, new, relaxed, relaxed);
  fetch_add_release(x, v): return atomic_fetch_add(x, v, release)
  fetch_sub_release(x, v): return atomic_fetch_sub(x, v, release)
  fetch_and_release(x, v): return atomic_fetch_and(x, v, release)
  fetch_or_release(x, v): return atomic_fetch_or(x, v, release)
  fetch_xor_release(x, v): return atomic_fetch_xor(x, v, release)
  test_and_set_bit_release(x, v): return atomic_fetch_or(x, 1 << v, release) >> v & 1
  test_and_clear_bit_release(x, v): return atomic_fetch_and(x, ~(1 << v), release) >> v & 1

  # For 128 bits.
  init_u128(x, v): x = v
  # A volatile access of 128 bits can tear.
  read_u128(x): return atomic_load(x, relaxed)
  write_u128(x, v): atomic_store(x, v, relaxed)
  read_acquire_u128(x): return atomic_load(x, acquire)
  write_release_u128(x, v): atomic_store(x, v, release)
  read_membarrier_u128(x): |
    atomic_thread_fence(seq_cst);
    result = atomic_load(x, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  write_membarrier_u128(x, v): |
    atomic_thread_fence(seq_cst);
    atomic_store(x, v, relaxed);
    atomic_thread_fence(seq_cst);
  exchange_u128(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_exchange(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  compare_exchange_u128(x, expected, new): |
    atomic_thread_fence(seq_cst);
    result = atomic_compare_exchange(x, expected, new, relaxed, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  compare_exchange_weak_u128(x, expected, new): |
    atomic_thread_fence(seq_cst);
    result = atomic_compare_exchange_weak(x, expected, new, relaxed, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  fetch_add_u128(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_add(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  fetch_sub_u128(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_sub(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  fetch_and_u128(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_and(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  fetch_or_u128(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_or(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  fetch_xor_u128(x, v): |
    atomic_thread_fence(seq_cst);
    result = atomic_fetch_xor(x, v, relaxed);
    atomic_thread_fence(seq_cst);
    return result;
  exchange_relaxed_u128(x, v): return atomic_exchange(x, v, relaxed)
  compare_exchange_relaxed_u128(x, expected, new): return atomic_compare_exchange(x, expected, new, relaxed, relaxed)
  compare_exchange_weak_relaxed_u128(x, expected, new): return atomic_compare_exchange_weak(x, expected, new, relaxed, relaxed)
  exchange_acquire_u128(x, v): return atomic_exchange(x, v, acquire)
  compare_exchange_acquire_u128(x, expected, new): return atomic_compare_exchange(x, expected, new, acquire, acquire)
  compare_exchange_weak_acquire_u128(x, expected, new): return atomic_compare_exchange_weak(x, expected, new, acquire, acquire)
  exchange_release_u128(x, v): return atomic_exchange(x, v, release)
  compare_exchange_release_u128(x, expected, new): return atomic_compare_exchange(x, expected, new, release, relaxed)
  compare_exchange_weak_release_u128(x, expected, new): return atomic_compare_exchange_weak(x, expected, new, release, relaxed)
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
known:
  - cc: clang-14
    arch: aarch64
    test: compare-exchange-values.unused.u128
    why: clang 14 loads a half of an unused 128-bit compare-and-swap into the zero register, and then stores that.
  - cc: clang
    arch: aarch64-outline
    test: [
      compare-exchange-values.u128, compare-exchange-relaxed-values.u128, compare-exchange-acquire-values.u128,
      compare-exchange-release-values.u128, compare-exchange-weak-values.u128, compare-exchange-weak-relaxed-values.u128,
      compare-exchange-weak-acquire-values.u128, compare-exchange-weak-release-values.u128
    ]
    why: Without LSE, the 128-bit compare-and-swap in gcc 12's libgcc can report a torn value when it fails.
