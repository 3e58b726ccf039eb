name: spin-delay-returns
about: >-
  `spin_delay` returns, and disturbs neither the wait around it nor the data that the wait is for.
tags: [contract, barrier]
shared:
  data: plain u32
  ready: atomic u32
threads:
  producer: |
    data = 42;
    spin_delay();
    atomic_thread_fence(release);
    volatile_store(ready, 1);
  consumer: |
    while (!volatile_load(ready)) { spin_delay(); }
    atomic_thread_fence(acquire);
    value = data;
forbid: consumer.value != 42
