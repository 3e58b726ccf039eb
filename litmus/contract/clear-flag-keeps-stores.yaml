name: clear-flag-keeps-stores
about: >-
  `clear_flag` holds back the compiler: a plain store before it is neither dropped nor sunk.
tags: [contract, compiler, flag]
shared:
  lock: flag
  data: plain u32
  slow: plain u32
  seed: plain u32 = 3
threads:
  writer: |
    held = test_set_flag(lock);
    if (held) {
      data = 1;
      slow = seed * seed * seed;
      clear_flag(lock);
      data = 2;
    }
  reader: |
    took = test_set_flag(lock);
    atomic_thread_fence(seq_cst);
    complete = (data != 0) & (slow == 27);
forbid: writer.held && reader.took && !reader.complete
