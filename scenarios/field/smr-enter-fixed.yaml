name: smr-enter-fixed
about: >-
  The repair of `smr-enter` (FreeBSD SMR). A seq_cst fence follows the add.
tags: [scenario, field]
shared:
  active: atomic u32
  unlinked: atomic u32
threads:
  reader: |
    old = atomic_fetch_add(active, 1, acquire);
    atomic_thread_fence(seq_cst);
    gone = atomic_load(unlinked, relaxed);
  reclaimer: |
    atomic_store(unlinked, 1, relaxed);
    atomic_thread_fence(seq_cst);
    readers = atomic_load(active, relaxed);
forbid: reader.gone == 0 && reclaimer.readers == 0
