name: aio-result-fixed
about: >-
  The repair of `aio-result` (PostgreSQL AIO, 2025). The waiter's acquire fence pairs with the
  completer's release fence.
tags: [scenario, field]
shared:
  done: atomic u32
  result: atomic u32
threads:
  completer: |
    atomic_store(result, 1, relaxed);
    atomic_thread_fence(release);
    atomic_store(done, 1, relaxed);
  waiter: |
    seen = atomic_load(done, relaxed);
    atomic_thread_fence(acquire);
    value = atomic_load(result, relaxed);
forbid: waiter.seen == 1 && waiter.value == 0
