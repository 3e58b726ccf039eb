name: add-fetch-handover
about: >-
  `add_fetch` both releases and acquires: the plain reads and writes before one call are complete
  for the thread whose call comes next.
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
    add_fetch(narrow, 1);
    if (add_fetch(wide, 1) == 2) {
      assert(wide_data == 42);
      wide_reply = 1;
    }
  b: |
    early = wide_reply;
    wide_data = 42;
    add_fetch(wide, 1);
    if (add_fetch(narrow, 1) == 2) {
      assert(narrow_data == 42);
      narrow_reply = 1;
    }
forbid: a.early == 1 || b.early == 1
