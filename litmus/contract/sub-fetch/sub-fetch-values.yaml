name: sub-fetch-values
about: >-
  `sub_fetch` is atomic, returns the new value, and wraps around below zero at the width of its
  location.
tags: [contract, values]
shared:
  narrow: atomic u32 = 0
  wide: atomic u64 = 0
threads:
  a: |
    n = sub_fetch(narrow, 1);
    w = sub_fetch(wide, 1);
  b: |
    n = sub_fetch(narrow, 2);
    w = sub_fetch(wide, 0x200000000);
forbid: >-
  !((a.n == 0xffffffff && b.n == 0xfffffffd && narrow == 0xfffffffd)
  || (a.n == 0xfffffffd && b.n == 0xfffffffe && narrow == 0xfffffffd))
  || !((a.w == 0xffffffffffffffff && b.w == 0xfffffffdffffffff && wide == 0xfffffffdffffffff)
  || (a.w == 0xfffffffdffffffff && b.w == 0xfffffffe00000000 && wide == 0xfffffffdffffffff))
