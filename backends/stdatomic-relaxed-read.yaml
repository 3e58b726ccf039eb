name: stdatomic-relaxed-read
about: stdatomic with a relaxed `read`.
extends: stdatomic
ops:
  read(x): return atomic_load(x, relaxed)
