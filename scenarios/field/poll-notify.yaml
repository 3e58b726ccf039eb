name: poll-notify
about: >-
  QEMU, 2020: a seq_cst add is taken for a full barrier, and a wake-up is lost. It is one on x86,
  but on Arm with LL/SC a later relaxed load can run before the add's store.
tags: [scenario, field, broken]
shared:
  notify: atomic u32
  scheduled: atomic u32
threads:
  poller: |
    old = atomic_fetch_add(notify, 2, seq_cst);
    work = atomic_load(scheduled, relaxed);
  scheduler: |
    atomic_store(scheduled, 1, release);
    atomic_thread_fence(seq_cst);
    wanted = atomic_load(notify, relaxed);
forbid: poller.work == 0 && scheduler.wanted == 0
