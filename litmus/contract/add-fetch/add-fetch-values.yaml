name: add-fetch-values
about: >-
  `add_fetch` is atomic, returns the new value, and wraps around at the width of its location.
tags: [contract, values]
shared:
  narrow: atomic u32 = 0xffffffff
  wide: atomic u64 = 0xffffffffffffffff
threads:
  a: |
    n = add_fetch(narrow, 1);
    w = add_fetch(wide, 1);
  b: |
    n = add_fetch(narrow, 2);
    w = add_fetch(wide, 0x200000000);
forbid: >-
  !((a.n == 0 && b.n == 2 && narrow == 2)
  || (a.n == 2 && b.n == 1 && narrow == 2))
  || !((a.w == 0 && b.w == 0x200000000 && wide == 0x200000000)
  || (a.w == 0x200000000 && b.w == 0x1ffffffff && wide == 0x200000000))
