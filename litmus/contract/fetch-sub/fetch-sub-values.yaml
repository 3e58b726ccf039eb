name: fetch-sub-values
about: >-
  `fetch_sub` is atomic, returns the old value, and wraps around below zero at the width of its
  location.
tags: [contract, values]
shared:
  narrow: atomic u32 = 0
  wide: atomic u64 = 0
threads:
  a: |
    n = fetch_sub(narrow, 1);
    w = fetch_sub(wide, 1);
  b: |
    n = fetch_sub(narrow, 2);
    w = fetch_sub(wide, 0x200000000);
forbid: >-
  !((a.n == 0 && b.n == 0xffffffff && narrow == 0xfffffffd)
  || (a.n == 0xfffffffe && b.n == 0 && narrow == 0xfffffffd))
  || !((a.w == 0 && b.w == 0xffffffffffffffff && wide == 0xfffffffdffffffff)
  || (a.w == 0xfffffffe00000000 && b.w == 0 && wide == 0xfffffffdffffffff))
