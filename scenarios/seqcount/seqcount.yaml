name: seqcount
about: >-
  FreeBSD's sequence counter. The writer makes the count odd, updates the data and makes it even
  again; a reader retries until it sees the same even count on both sides of its reads. Readers
  never write, which is what lets them scale.
tags: [scenario, seqcount]
shared:
  seq: atomic u32
  seconds: atomic u32
  fraction: atomic u32
threads:
  writer: |
    write(seq, 1);
    write_barrier();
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
