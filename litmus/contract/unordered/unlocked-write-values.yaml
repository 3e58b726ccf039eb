name: unlocked-write-values
about: >-
  `unlocked_write` stores a whole value while no other thread uses the location, and a thread that
  is handed the location afterwards sees it.
tags: [contract, values]
shared:
  narrow: atomic u32 = 1
  wide: atomic u64 = 1
  ready: atomic u32
threads:
  owner: |
    unlocked_write(narrow, 0x80000002);
    unlocked_write(wide, 0x8000000000000002);
    write_barrier();
    write(ready, 1);
  user: |
    if (read(ready)) {
      read_barrier();
      assert(read(narrow) == 0x80000002);
      assert(read(wide) == 0x8000000000000002);
    }
forbid: narrow != 0x80000002 || wide != 0x8000000000000002
