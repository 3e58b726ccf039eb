name: lost-tuple-fixed
about: >-
  Two workers hold the two halves of one row. Each publishes its tuple with `compare_exchange` and
  then reads the other's bucket, and whoever finds a match emits the row. The `memory_barrier`
  between the two makes one of them see the other, whatever `compare_exchange` and `read` are made
  of.
tags: [scenario, hash-join]
shared:
  left: atomic u32
  right: atomic u32
  claimed: atomic u32
  rows: plain u32
threads:
  a: |
    empty = 0;
    compare_exchange(left, empty, 1);
    memory_barrier();
    match = read(right);
    if (match && !exchange(claimed, 1)) { rows = rows + 1; }
  b: |
    empty = 0;
    compare_exchange(right, empty, 1);
    memory_barrier();
    match = read(left);
    if (match && !exchange(claimed, 1)) { rows = rows + 1; }
forbid: rows != 1
