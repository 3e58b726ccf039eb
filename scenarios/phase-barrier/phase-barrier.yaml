name: phase-barrier
about: >-
  Nobody leaves a phase until everyone has arrived, and then each sees the others' work. The last to
  arrive collects that work through `add_fetch` and passes it on with the new phase number, which
  takes a barrier before the write and one after the wait.
tags: [scenario, synchronisation]
shared:
  arrived: atomic u32
  phase: atomic u32
  a_work: plain u32
  b_work: plain u32
functions:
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
threads:
  a: |
    a_work = 1;
    arrive_and_wait();
    seen = b_work;
  b: |
    b_work = 1;
    arrive_and_wait();
    seen = a_work;
forbid: a.seen != 1 || b.seen != 1
