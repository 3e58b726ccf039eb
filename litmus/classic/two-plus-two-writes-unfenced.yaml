name: two-plus-two-writes-unfenced
about: >-
  2+2W: two threads write the same two words in opposite orders. With no barriers, Arm and RISC-V
  may leave both first writes as the final values.
tags: [classic, unfenced]
shared:
  x: atomic u32
  y: atomic u32
threads:
  a: |
    write(x, 1);
    write(y, 2);
  b: |
    write(y, 1);
    write(x, 2);
allow: x == 1 && y == 1
