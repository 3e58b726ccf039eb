name: exchange-values
about: >-
  `exchange` is atomic, returns the old value, and keeps every bit of both widths.
tags: [contract, values]
shared:
  narrow: atomic u32 = 0xffffffff
  wide: atomic u64 = 0xffffffffffffffff
threads:
  a: |
    n = exchange(narrow, 0x80000001);
    w = exchange(wide, 0x8000000000000001);
  b: |
    n = exchange(narrow, 2);
    w = exchange(wide, 0x200000000);
forbid: >-
  !((a.n == 0xffffffff && b.n == 0x80000001 && narrow == 2)
  || (a.n == 2 && b.n == 0xffffffff && narrow == 0x80000001))
  || !((a.w == 0xffffffffffffffff && b.w == 0x8000000000000001 && wide == 0x200000000)
  || (a.w == 0x200000000 && b.w == 0xffffffffffffffff && wide == 0x8000000000000001))
