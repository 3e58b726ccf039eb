name: ring-slot-fixed
about: >-
  The repair of `ring-slot` (FreeBSD buf_ring). The slot is freed with release and claimed with
  acquire.
tags: [scenario, field]
shared:
  slot: atomic u32
  tail: atomic u32
threads:
  consumer: |
    item = atomic_load(slot, relaxed);
    atomic_store(tail, 1, release);
  producer: |
    freed = atomic_load(tail, acquire);
    atomic_store(slot, 2, relaxed);
forbid: consumer.item == 2 && producer.freed == 1
