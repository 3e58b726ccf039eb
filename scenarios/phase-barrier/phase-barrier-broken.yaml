name: phase-barrier-broken
about: >-
  The last to arrive announces the new phase with no barrier before the write, and the waiter has
  none after its loop. Leaving a loop orders no later load, so the waiter can enter the next phase
  and read work from before the last.
tags: [scenario, synchronisation, broken]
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
      write(phase, current + 1);
    } else {
      while (read(phase) == current) { spin_delay(); }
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
