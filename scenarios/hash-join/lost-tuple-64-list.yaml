name: lost-tuple-64-list
about: >-
  The hand-off of `lost-tuple-64` on buckets that already hold a tuple, as most do in a real join.
  PostgreSQL 15's 64-bit read on riscv64 is a compare-and-swap with 0. Here that fails and writes
  nothing, so the read is no longer ordered by accident.
tags: [scenario, hash-join, broken]
shared:
  left: atomic u64 = 1
  right: atomic u64 = 1
  claimed: atomic u32
  rows: plain u32
threads:
  a: |
    first = 1;
    compare_exchange(left, first, 2);
    head = read(right);
    if (head == 2 && !exchange(claimed, 1)) { rows = rows + 1; }
  b: |
    first = 1;
    compare_exchange(right, first, 2);
    head = read(left);
    if (head == 2 && !exchange(claimed, 1)) { rows = rows + 1; }
forbid: rows != 1
