name: stdatomic-seq-cst
about: stdatomic with a seq_cst `write`.
extends: stdatomic
ops:
  write(x, v): atomic_store(x, v, seq_cst)
