name: read-membarrier-handover
about: >-
  `read_membarrier` acquires: it sees the plain data that was published with the value it read.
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
    if (read_membarrier(wide)) {
      assert(wide_data == 42);
      wide_reply = 1;
    }
  b: |
    early = wide_reply;
    wide_data = 42;
    memory_barrier();
    atomic_store(wide, 1, relaxed);
    if (read_membarrier(narrow)) {
      assert(narrow_data == 42);
      narrow_reply = 1;
    }
forbid: a.early == 1 || b.early == 1
