name: compare-exchange-high-bits
about: >-
  `compare_exchange` compares every bit: a value that differs only in the highest one does not
  match.
tags: [contract, values]
shared:
  narrow: atomic u32 = 0x80000001
  wide: atomic u64 = 0x8000000000000001
threads:
  a: |
    expected = 1;
    swapped = compare_exchange(narrow, expected, 2);
    assert(!swapped && expected == 0x80000001);
  b: |
    expected = 1;
    swapped = compare_exchange(wide, expected, 2);
    assert(!swapped && expected == 0x8000000000000001);
forbid: narrow != 0x80000001 || wide != 0x8000000000000001
