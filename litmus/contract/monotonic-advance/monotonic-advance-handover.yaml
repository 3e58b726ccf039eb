name: monotonic-advance-handover
about: >-
  `monotonic_advance` releases when it advances, and acquires even when it finds the target already
  passed.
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
    monotonic_advance(narrow, 2);
    if (monotonic_advance(wide, 1) == 2) {
      assert(wide_data == 42);
      wide_reply = 1;
    }
  b: |
    early = wide_reply;
    wide_data = 42;
    monotonic_advance(wide, 2);
    if (monotonic_advance(narrow, 1) == 2) {
      assert(narrow_data == 42);
      narrow_reply = 1;
    }
forbid: a.early == 1 || b.early == 1
