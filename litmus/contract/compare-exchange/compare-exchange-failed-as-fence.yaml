name: compare-exchange-failed-as-fence
about: >-
  A `compare_exchange` that fails is a full barrier, so it can stand in for the barriers on both
  sides of a flag that guards plain data.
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
    expected = 9;
    compare_exchange(narrow, expected, 5);
    atomic_store(a_flag, 1, relaxed);
    if (atomic_load(b_flag, relaxed)) {
      expected = 9;
      compare_exchange(narrow, expected, 5);
      assert(b_data == 42);
      b_reply = 1;
    }
  b: |
    early = b_reply;
    b_data = 42;
    expected = 9;
    compare_exchange(wide, expected, 5);
    atomic_store(b_flag, 1, relaxed);
    if (atomic_load(a_flag, relaxed)) {
      expected = 9;
      compare_exchange(wide, expected, 5);
      assert(a_data == 42);
      a_reply = 1;
    }
forbid: a.early == 1 || b.early == 1
