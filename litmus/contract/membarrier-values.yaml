name: membarrier-values
about: >-
  `write_membarrier` and `read_membarrier` move a whole value at once, at both widths: a reader gets
  the old one or the new one, never a mixture.
tags: [contract, values]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  writer: |
    write_membarrier(narrow, 0xffffffff);
    write_membarrier(wide, 0xffffffffffffffff);
  reader: |
    n = read_membarrier(narrow);
    w = read_membarrier(wide);
forbid: >-
  (reader.n != 0 && reader.n != narrow) || (reader.w != 0 && reader.w != wide)
  || narrow != 0xffffffff || wide != 0xffffffffffffffff
