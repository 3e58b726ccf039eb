name: fetch-and-values
about: >-
  `fetch_and` is atomic, returns the old value, and clears bits up to the highest of both widths.
tags: [contract, values]
shared:
  narrow: atomic u32 = 0x80000003
  wide: atomic u64 = 0x8000000000000003
threads:
  a: |
    n = fetch_and(narrow, 0x80000006);
    w = fetch_and(wide, 0x8000000000000006);
  b: |
    n = fetch_and(narrow, 7);
    w = fetch_and(wide, 7);
forbid: >-
  !((a.n == 0x80000003 && b.n == 0x80000002 && narrow == 2)
  || (a.n == 3 && b.n == 0x80000003 && narrow == 2))
  || !((a.w == 0x8000000000000003 && b.w == 0x8000000000000002 && wide == 2)
  || (a.w == 3 && b.w == 0x8000000000000003 && wide == 2))
