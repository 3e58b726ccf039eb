name: handoff
about: >-
  Two workers each publish with `compare_exchange` and then `read` the other's word. If both read 0,
  each leaves the work to the other. A full barrier forbids that; a seq_cst compare-and-swap does so
  only when the `read` is seq_cst too.
tags: [contract, full-barrier]
shared:
  x: atomic u32
  y: atomic u32
threads:
  a: |
    expected = 0;
    compare_exchange(x, expected, 1);
    seen = read(y);
  b: |
    expected = 0;
    compare_exchange(y, expected, 1);
    seen = read(x);
forbid: a.seen == 0 && b.seen == 0
