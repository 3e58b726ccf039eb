name: monotonic-advance-values
about: >-
  `monotonic_advance` never moves a value back, compares without sign, and returns the value
  reached.
tags: [contract, values]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    n = monotonic_advance(narrow, 0x80000000);
    w = monotonic_advance(wide, 0x8000000000000000);
  b: |
    n = monotonic_advance(narrow, 1);
    w = monotonic_advance(wide, 1);
forbid: >-
  narrow != 0x80000000 || a.n != narrow || (b.n != 1 && b.n != narrow)
  || wide != 0x8000000000000000 || a.w != wide || (b.w != 1 && b.w != wide)
