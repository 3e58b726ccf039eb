name: mcs-handover-fixed
about: >-
  The repair of `mcs-handover` (DPDK MCS lock, 2020). The link is stored with release and loaded
  with acquire.
tags: [scenario, field]
shared:
  locked: atomic u32
  next: atomic u32
  tail: atomic u32
threads:
  joiner: |
    atomic_store(locked, 1, relaxed);
    prev = atomic_exchange(tail, 1, acq_rel);
    atomic_store(next, 1, release);
  holder: |
    peer = atomic_load(next, acquire);
    atomic_store(locked, 2, release);
forbid: holder.peer == 1 && locked == 1
