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

  # The optional operations.
  compare_exchange_weak(x, expected, new): return atomic_compare_exchange_weak(x, expected, new, seq_cst, seq_cst)
  fetch_xor(x, v): return atomic_fetch_xor(x, v, seq_cst)
  test_and_set_bit(x, v): return atomic_fetch_or(x, 1 << v, seq_cst) >> v & 1
  test_and_clear_bit(x, v): return atomic_fetch_and(x, ~(1 << v), seq_cst) >> v & 1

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
  compare_exchange_release(x, expected, new): return atomic_compare_exchange(x, expected, new, release, relaxed)
  compare_exchange_weak_release(x, expected, new): return atomic_compare_exchange_weak(x, expected, new, release, relaxed)
  fetch_add_release(x, v): return atomic_fetch_add(x, v, release)
  fetch_sub_release(x, v): return atomic_fetch_sub(x, v, release)
  fetch_and_release(x, v): return atomic_fetch_and(x, v, release)
  fetch_or_release(x, v): return atomic_fetch_or(x, v, release)
  fetch_xor_release(x, v): return atomic_fetch_xor(x, v, release)
  test_and_set_bit_release(x, v): return atomic_fetch_or(x, 1 << v, release) >> v & 1
  test_and_clear_bit_release(x, v): return atomic_fetch_and(x, ~(1 << v), release) >> v & 1

  # For 128 bits.
  init_u128(x, v): x = v
  read_u128(x): return atomic_load(x, seq_cst)
  write_u128(x, v): atomic_store(x, v, relaxed)
  read_acquire_u128(x): return atomic_load(x, acquire)
  write_release_u128(x, v): atomic_store(x, v, release)
  read_membarrier_u128(x): return atomic_load(x, seq_cst)
  write_membarrier_u128(x, v): atomic_store(x, v, seq_cst)
  exchange_u128(x, v): return atomic_exchange(x, v, seq_cst)
  compare_exchange_u128(x, expected, new): return atomic_compare_exchange(x, expected, new, seq_cst, seq_cst)
  compare_exchange_weak_u128(x, expected, new): return atomic_compare_exchange_weak(x, expected, new, seq_cst, seq_cst)
  fetch_add_u128(x, v): return atomic_fetch_add(x, v, seq_cst)
  fetch_sub_u128(x, v): return atomic_fetch_sub(x, v, seq_cst)
  fetch_and_u128(x, v): return atomic_fetch_and(x, v, seq_cst)
  fetch_or_u128(x, v): return atomic_fetch_or(x, v, seq_cst)
  fetch_xor_u128(x, v): return atomic_fetch_xor(x, v, seq_cst)
  exchange_relaxed_u128(x, v): return atomic_exchange(x, v, relaxed)
  compare_exchange_relaxed_u128(x, expected, new): return atomic_compare_exchange(x, expected, new, relaxed, relaxed)
  compare_exchange_weak_relaxed_u128(x, expected, new): return atomic_compare_exchange_weak(x, expected, new, relaxed, relaxed)
  exchange_acquire_u128(x, v): return atomic_exchange(x, v, acquire)
  compare_exchange_acquire_u128(x, expected, new): return atomic_compare_exchange(x, expected, new, acquire, acquire)
  compare_exchange_weak_acquire_u128(x, expected, new): return atomic_compare_exchange_weak(x, expected, new, acquire, acquire)
  exchange_release_u128(x, v): return atomic_exchange(x, v, release)
  compare_exchange_release_u128(x, expected, new): return atomic_compare_exchange(x, expected, new, release, relaxed)
  compare_exchange_weak_release_u128(x, expected, new): return atomic_compare_exchange_weak(x, expected, new, release, relaxed)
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
      sub-fetch-after, sub-fetch-across, monotonic-advance-after, monotonic-advance-across,
      compare-exchange-weak-after, compare-exchange-weak-across, fetch-xor-after, fetch-xor-across,
      test-and-set-bit-after, test-and-set-bit-across, test-and-clear-bit-after,
      test-and-clear-bit-across
    ]
    why: >-
      A seq_cst read-modify-write is no full barrier. Where it is an LL/SC loop, a later relaxed
      load passes its store.
  - test: [
      exchange-before, compare-exchange-before, fetch-add-before, fetch-sub-before,
      fetch-and-before, fetch-or-before, add-fetch-before, sub-fetch-before,
      monotonic-advance-before, compare-exchange-weak-before, fetch-xor-before,
      test-and-set-bit-before, test-and-clear-bit-before
    ]
    why: >-
      C11 does not keep a relaxed store before a seq_cst read-modify-write in the order of seq_cst
      accesses, though every standard mapping does.
  - cc: gcc-12
    arch: [riscv64, riscv64-llsc]
    test: [
      compare-exchange-release-handover, compare-exchange-release-keeps-stores,
      compare-exchange-weak-release-handover, compare-exchange-weak-release-keeps-stores
    ]
    why: gcc 12 gives a release compare-and-swap no release ordering on RISC-V.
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
