name: write-membarrier-handover
about: >-
  `write_membarrier` releases: the plain reads and writes before it are complete for a thread that
  sees its value.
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
    write_membarrier(narrow, 1);
    seen = atomic_load(wide, relaxed);
    memory_barrier();
    if (seen) {
      assert(wide_data == 42);
      wide_reply = 1;
    }
  b: |
    early = wide_reply;
    wide_data = 42;
    write_membarrier(wide, 1);
    seen = atomic_load(narrow, relaxed);
    memory_barrier();
    if (seen) {
      assert(narrow_data == 42);
      narrow_reply = 1;
    }
forbid: a.early == 1 || b.early == 1
