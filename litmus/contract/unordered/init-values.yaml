name: init-values
about: >-
  `init` stores a whole value before the location is published, and a thread that is handed the
  location afterwards sees it.
tags: [contract, values]
shared:
  narrow: atomic u32 = 1
  wide: atomic u64 = 1
  ready: atomic u32
threads:
  owner: |
    init(narrow, 0x80000002);
    init(wide, 0x8000000000000002);
    write_barrier();
    write(ready, 1);
  user: |
    if (read(ready)) {
      read_barrier();
      assert(read(narrow) == 0x80000002);
      assert(read(wide) == 0x8000000000000002);
    }
forbid: narrow != 0x80000002 || wide != 0x8000000000000002
