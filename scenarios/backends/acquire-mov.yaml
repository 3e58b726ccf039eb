name: acquire-mov
about: >-
  An acquire load and nothing more. On x86, where loads already stay in order, that is a plain `mov`
  which the compiler may not move.
extends: traditional
ops:
  read_acquire(x): return atomic_load(x, acquire)
