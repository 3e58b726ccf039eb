name: aio-result
about: >-
  PostgreSQL AIO, 2025: an I/O is seen as done before its result. The completer has its barrier, but
  barriers work in pairs: with none in the waiter, the load of the result can run before the load of
  the flag.
tags: [scenario, field, broken]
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
    value = atomic_load(result, relaxed);
forbid: waiter.seen == 1 && waiter.value == 0
