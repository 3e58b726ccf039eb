name: poll-notify-fixed
about: >-
  The repair of `poll-notify` (QEMU, 2020). A seq_cst fence follows the add.
tags: [scenario, field]
shared:
  notify: atomic u32
  scheduled: atomic u32
threads:
  poller: |
    old = atomic_fetch_add(notify, 2, seq_cst);
    atomic_thread_fence(seq_cst);
    work = atomic_load(scheduled, relaxed);
  scheduler: |
    atomic_store(scheduled, 1, release);
    atomic_thread_fence(seq_cst);
    wanted = atomic_load(notify, relaxed);
forbid: poller.work == 0 && scheduler.wanted == 0
