name: seqcount-broken
about: >-
  The writer has no barrier after making the count odd. Its final release store orders only what
  came before it, so new data can appear while the count still looks untouched, and a reader keeps
  half of an update.
tags: [scenario, seqcount, broken]
shared:
  seq: atomic u32
  seconds: atomic u32
  fraction: atomic u32
threads:
  writer: |
    write(seq, 1);
    write(seconds, 1);
    write(fraction, 1);
    write_release(seq, 2);
  reader: |
    do {
      before = read_acquire(seq);
      s = read(seconds);
      f = read(fraction);
      read_barrier();
      after = read(seq);
    } while ((before & 1) || before != after);
forbid: reader.s != reader.f
