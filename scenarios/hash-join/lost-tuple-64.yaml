name: lost-tuple-64
about: >-
  The hand-off of `lost-tuple` on 64-bit words, as real bucket heads are. It differs only where a
  header treats the widths differently: PostgreSQL 15 reads 64 bits on riscv64 with a
  compare-and-swap, which orders the read of an empty bucket by accident.
tags: [scenario, hash-join, broken]
shared:
  left: atomic u64
  right: atomic u64
  claimed: atomic u32
  rows: plain u32
threads:
  a: |
    empty = 0;
    compare_exchange(left, empty, 1);
    match = read(right);
    if (match && !exchange(claimed, 1)) { rows = rows + 1; }
  b: |
    empty = 0;
    compare_exchange(right, empty, 1);
    match = read(left);
    if (match && !exchange(claimed, 1)) { rows = rows + 1; }
forbid: rows != 1
