name: mcs-handover
about: >-
  DPDK MCS lock, 2020: the joiner's own store lands after the hand-over, so it waits for ever. An
  acq_rel exchange in between is not a fence: on Arm with LL/SC, a store before it and a store after
  it can still swap.
tags: [scenario, field, broken]
shared:
  locked: atomic u32
  next: atomic u32
  tail: atomic u32
threads:
  joiner: |
    atomic_store(locked, 1, relaxed);
    prev = atomic_exchange(tail, 1, acq_rel);
    atomic_store(next, 1, relaxed);
  holder: |
    peer = atomic_load(next, relaxed);
    atomic_store(locked, 2, release);
forbid: holder.peer == 1 && locked == 1
