name: read-membarrier-as-fence
about: >-
  `read_membarrier` is a full barrier, so it can stand in for the barriers on both sides of a flag
  that guards plain data.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
  a_flag: atomic u32
  b_flag: atomic u32
  a_data: plain u32
  a_reply: plain u32
  b_data: plain u32
  b_reply: plain u32
threads:
  a: |
    early = a_reply;
    a_data = 42;
    read_membarrier(narrow);
    atomic_store(a_flag, 1, relaxed);
    if (atomic_load(b_flag, relaxed)) {
      read_membarrier(narrow);
      assert(b_data == 42);
      b_reply = 1;
    }
  b: |
    early = b_reply;
    b_data = 42;
    read_membarrier(wide);
    atomic_store(b_flag, 1, relaxed);
    if (atomic_load(a_flag, relaxed)) {
      read_membarrier(wide);
      assert(a_data == 42);
      a_reply = 1;
    }
forbid: a.early == 1 || b.early == 1
