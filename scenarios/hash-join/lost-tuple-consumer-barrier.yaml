name: lost-tuple-consumer-barrier
about: >-
  The hand-off of `lost-tuple` with a `read_barrier` after the read. It does not help: the read has
  already overtaken the store, and a barrier after both orders neither against the other.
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
    read_barrier();
    if (match && !exchange(claimed, 1)) { rows = rows + 1; }
  b: |
    empty = 0;
    compare_exchange(right, empty, 1);
    match = read(left);
    read_barrier();
    if (match && !exchange(claimed, 1)) { rows = rows + 1; }
forbid: rows != 1
