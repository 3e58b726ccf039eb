name: exchange-release-values.fenced
about: >-
  An `exchange_release` whose result is unused still reads, so an acquire fence after it pairs with the
  release that it read.
tags: [contract, values, exchange, compiler]
shared:
  data: atomic u32
  state: atomic u32
threads:
  a: |
    atomic_store(data, 42, relaxed);
    atomic_store(state, 1, release);
  b: |
    exchange_release(state, 2);
    atomic_thread_fence(acquire);
    seen = atomic_load(data, relaxed);
forbid: state == 2 && b.seen == 0
