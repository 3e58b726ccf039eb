name: compare-exchange-values
about: >-
  Of two `compare_exchange` calls that expect the same value exactly one succeeds, never failing
  spuriously. The loser changes nothing, and gets the winner's value in `expected`.
tags: [contract, values]
shared:
  narrow: atomic u32 = 0xffffffff
  wide: atomic u64 = 0xffffffffffffffff
threads:
  a: |
    n = 0xffffffff;
    n_won = compare_exchange(narrow, n, 0x80000001);
    assert(n == 0xffffffff || !n_won);
    w = 0xffffffffffffffff;
    w_won = compare_exchange(wide, w, 0x8000000000000001);
    assert(w == 0xffffffffffffffff || !w_won);
  b: |
    n = 0xffffffff;
    n_won = compare_exchange(narrow, n, 2);
    assert(n == 0xffffffff || !n_won);
    w = 0xffffffffffffffff;
    w_won = compare_exchange(wide, w, 0x200000000);
    assert(w == 0xffffffffffffffff || !w_won);
forbid: >-
  !((a.n_won == 1 && b.n_won == 0 && narrow == 0x80000001 && b.n == narrow)
  || (a.n_won == 0 && b.n_won == 1 && narrow == 2 && a.n == narrow))
  || !((a.w_won == 1 && b.w_won == 0 && wide == 0x8000000000000001 && b.w == wide)
  || (a.w_won == 0 && b.w_won == 1 && wide == 0x200000000 && a.w == wide))
