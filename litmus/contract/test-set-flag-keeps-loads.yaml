name: test-set-flag-keeps-loads
about: >-
  `test_set_flag` holds back the compiler: a plain load after it is neither reused nor hoisted.
tags: [contract, compiler, flag]
shared:
  lock: flag
  data: plain u32
threads:
  writer: |
    held = test_set_flag(lock);
    if (held) {
      data = 1;
      atomic_thread_fence(seq_cst);
      clear_flag(lock);
    }
  reader: |
    first = data;
    took = test_set_flag(lock);
    again = data;
observe: [reader.first]
forbid: writer.held && reader.took && reader.again == 0
