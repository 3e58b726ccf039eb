name: compare-exchange-failed-handover
about: >-
  A `compare_exchange` that fails still acquires: it sees the plain data that was published with the
  value it found.
tags: [contract, full-barrier]
shared:
  narrow: atomic u32
  wide: atomic u64
  narrow_data: plain u32
  narrow_reply: plain u32
  wide_data: plain u32
  wide_reply: plain u32
threads:
  a: |
    early = narrow_reply;
    narrow_data = 42;
    memory_barrier();
    atomic_store(narrow, 1, relaxed);
    seen = 9;
    compare_exchange(wide, seen, 5);
    if (seen == 1) {
      assert(wide_data == 42);
      wide_reply = 1;
    }
  b: |
    early = wide_reply;
    wide_data = 42;
    memory_barrier();
    atomic_store(wide, 1, relaxed);
    seen = 9;
    compare_exchange(narrow, seen, 5);
    if (seen == 1) {
      assert(narrow_data == 42);
      narrow_reply = 1;
    }
forbid: a.early == 1 || b.early == 1
