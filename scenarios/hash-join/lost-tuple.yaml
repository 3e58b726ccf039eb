name: lost-tuple
about: >-
  Two workers hold the two halves of one row. Each publishes its tuple with `compare_exchange` and
  then reads the other's bucket, and whoever finds a match emits the row. If both read 0, each
  leaves the row to the other. A full barrier forbids that, but a seq_cst compare-and-swap is not
  one: it holds back only a seq_cst read. This mechanism fits the rows that PostgreSQL's parallel
  hash join lost on RISC-V, and is not their proven cause.
tags: [scenario, hash-join, broken]
shared:
  left: atomic u32
  right: atomic u32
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
