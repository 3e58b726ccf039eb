name: read-write-values
about: >-
  `write` and `read` move a whole value at once, at both widths: a reader gets the old one or the
  new one, never a mixture.
tags: [contract, values]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  writer: |
    write(narrow, 0xffffffff);
    write(wide, 0xffffffffffffffff);
  reader: |
    n = read(narrow);
    w = read(wide);
forbid: >-
  (reader.n != 0 && reader.n != narrow) || (reader.w != 0 && reader.w != wide)
  || narrow != 0xffffffff || wide != 0xffffffffffffffff
