name: read-spin
about: >-
  `read` loads afresh every time, so a loop that waits on it ends once the value is written.
tags: [contract]
shared:
  narrow: atomic u32
  wide: atomic u64
threads:
  a: |
    write(narrow, 1);
    while (!read(wide)) {}
  b: |
    while (!read(narrow)) {}
    write(wide, 1);
observe: [narrow, wide]
