name: stdatomic-acquire-read
about: stdatomic with an acquire `read`.
extends: stdatomic
ops:
  read(x): return atomic_load(x, acquire)
