name: fetch-or-values
about: >-
  `fetch_or` is atomic, returns the old value, and sets bits up to the highest of both widths.
tags: [contract, values]
shared:
  narrow: atomic u32 = 1
  wide: atomic u64 = 1
threads:
  a: |
    n = fetch_or(narrow, 0x80000001);
    w = fetch_or(wide, 0x8000000000000001);
  b: |
    n = fetch_or(narrow, 3);
    w = fetch_or(wide, 3);
forbid: >-
  !((a.n == 1 && b.n == 0x80000001 && narrow == 0x80000003)
  || (a.n == 3 && b.n == 1 && narrow == 0x80000003))
  || !((a.w == 1 && b.w == 0x8000000000000001 && wide == 0x8000000000000003)
  || (a.w == 3 && b.w == 1 && wide == 0x8000000000000003))
