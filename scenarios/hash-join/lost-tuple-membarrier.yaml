name: lost-tuple-membarrier
about: >-
  The hand-off of `lost-tuple`, with `write` to publish and `read_membarrier` as the only barrier. A
  seq_cst load is a plain `mov` on x86 and lets the store wait in its buffer, so `stdatomic` loses
  the row even there.
tags: [scenario, hash-join, broken]
shared:
  left: atomic u32
  right: atomic u32
  claimed: atomic u32
  rows: plain u32
threads:
  a: |
    write(left, 1);
    match = read_membarrier(right);
    if (match && !exchange(claimed, 1)) { rows = rows + 1; }
  b: |
    write(right, 1);
    match = read_membarrier(left);
    if (match && !exchange(claimed, 1)) { rows = rows + 1; }
forbid: rows != 1
