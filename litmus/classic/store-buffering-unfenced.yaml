name: store-buffering-unfenced
about: >-
  Each thread writes its own word and then reads the other's. With no barrier both may read 0, even
  on x86, because a store waits in a buffer while later loads go ahead.
tags: [classic, unfenced]
shared:
  x: atomic u32
  y: atomic u32
threads:
  a: |
    write(x, 1);
    seen = read(y);
  b: |
    write(y, 1);
    seen = read(x);
allow: a.seen == 0 && b.seen == 0
