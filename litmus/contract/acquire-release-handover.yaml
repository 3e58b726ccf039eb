name: acquire-release-handover
about: >-
  The plain reads and writes before a `write_release` are complete for a thread whose `read_acquire`
  sees its value.
tags: [contract, one-way]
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
    write_release(narrow, 1);
    if (read_acquire(wide)) {
      assert(wide_data == 42);
      wide_reply = 1;
    }
  b: |
    early = wide_reply;
    wide_data = 42;
    write_release(wide, 1);
    if (read_acquire(narrow)) {
      assert(narrow_data == 42);
      narrow_reply = 1;
    }
forbid: a.early == 1 || b.early == 1
