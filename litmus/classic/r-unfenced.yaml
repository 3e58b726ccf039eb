name: r-unfenced
about: >-
  R: one thread writes x and then y, and another writes y and then reads x. With no barriers the
  read may miss x although its own write to y came last, even on x86.
tags: [classic, unfenced]
shared:
  x: atomic u32
  y: atomic u32
threads:
  a: |
    write(x, 1);
    write(y, 1);
  b: |
    write(y, 2);
    seen = read(x);
allow: y == 2 && b.seen == 0
