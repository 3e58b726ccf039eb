name: ring-slot
about: >-
  FreeBSD buf_ring: a slot is overwritten before the consumer has read it. The store that frees the
  slot overtakes the load of its item. RC11 forbids such load buffering, so only the architecture
  models find it.
tags: [scenario, field, broken]
shared:
  slot: atomic u32
  tail: atomic u32
threads:
  consumer: |
    item = atomic_load(slot, relaxed);
    atomic_store(tail, 1, relaxed);
  producer: |
    freed = atomic_load(tail, relaxed);
    atomic_store(slot, 2, relaxed);
forbid: consumer.item == 2 && producer.freed == 1
