name: acquire-release-values
about: >-
  `write_release` and `read_acquire` move a whole value at once, at both widths: a reader gets the
  old one or the new one, never a mixture.
tags: [contract, values]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  writer: |
    write_release(narrow, 0xffffffff);
    write_release(wide, 0xffffffffffffffff);
  reader: |
    n = read_acquire(narrow);
    w = read_acquire(wide);
forbid: >-
  (reader.n != 0 && reader.n != narrow) || (reader.w != 0 && reader.w != wide)
  || narrow != 0xffffffff || wide != 0xffffffffffffffff
