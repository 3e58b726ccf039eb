name: acquire-cmpxchg
about: >-
  An acquire load made from `lock cmpxchg`, as FreeBSD's once was on x86. It takes the cache line for
  writing, so readers slow each other down, and it faults on read-only memory.
extends: traditional
ops:
  read_acquire(x): |
    value = 0;
    atomic_compare_exchange(x, value, 0, seq_cst, seq_cst);
    return value;
