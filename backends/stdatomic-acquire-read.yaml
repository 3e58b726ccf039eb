name: stdatomic-acquire-read
about: stdatomic with an acquire `read`.
extends: stdatomic
ops:
  read(x): return atomic_load(x, acquire)
  read_u128(x): return atomic_load(x, acquire)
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
