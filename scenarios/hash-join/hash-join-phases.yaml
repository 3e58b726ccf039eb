name: hash-join-phases
about: >-
  A join with a proper barrier between build and probe: each worker pushes a tuple, waits for the
  other, and then walks the bucket. The phase barrier carries all the ordering, so both find both
  tuples even when `read` is relaxed.
tags: [scenario, hash-join]
shared:
  head: atomic u64
  key: plain u32[3]
  next: plain u64[3]
  arrived: atomic u32
  phase: atomic u32
functions:
  push(t): |
    key[t] = 10 * t;
    do {
      old = read(head);
      next[t] = old;
    } while (!compare_exchange(head, old, t));
  arrive_and_wait(): |
    current = read(phase);
    if (add_fetch(arrived, 1) == 2) {
      write(arrived, 0);
      memory_barrier();
      write(phase, current + 1);
    } else {
      while (read(phase) == current) { spin_delay(); }
      memory_barrier();
    }
  probe(total): |
    p = read(head);
    while (p != 0) {
      total = total + key[p];
      p = next[p];
    }
threads:
  a: |
    push(1);
    arrive_and_wait();
    probe(sum);
  b: |
    push(2);
    arrive_and_wait();
    probe(sum);
forbid: a.sum != 30 || b.sum != 30
