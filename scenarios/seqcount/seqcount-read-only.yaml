name: seqcount-read-only
about: >-
  The sequence counter as a user process sees the kernel's clock: on a page that it may only read.
  An acquire load made from `lock cmpxchg` is a write to the processor even when the comparison
  fails, and faults here.
tags: [scenario, seqcount]
shared:
  seq: readonly atomic u32 = 2
  seconds: readonly atomic u32 = 1
  fraction: readonly atomic u32 = 1
threads:
  reader: |
    do {
      before = read_acquire(seq);
      s = read(seconds);
      f = read(fraction);
      read_barrier();
      after = read(seq);
    } while ((before & 1) || before != after);
forbid: reader.s != 1 || reader.f != 1
