name: fetch-add-values
about: >-
  `fetch_add` is atomic, returns the old value, and wraps around at the width of its location.
tags: [contract, values]
shared:
  narrow: atomic u32 = 0xffffffff
  wide: atomic u64 = 0xffffffffffffffff
threads:
  a: |
    n = fetch_add(narrow, 1);
    w = fetch_add(wide, 1);
  b: |
    n = fetch_add(narrow, 2);
    w = fetch_add(wide, 0x200000000);
forbid: >-
  !((a.n == 0xffffffff && b.n == 0 && narrow == 2)
  || (a.n == 1 && b.n == 0xffffffff && narrow == 2))
  || !((a.w == 0xffffffffffffffff && b.w == 0 && wide == 0x200000000)
  || (a.w == 0x1ffffffff && b.w == 0xffffffffffffffff && wide == 0x200000000))
