name: acquire-fence-load
about: >-
  An acquire load with a full fence before it. It does not write, but it waits for every earlier
  store, which acquire never promised.
extends: traditional
ops:
  read_acquire(x): |
    atomic_thread_fence(seq_cst);
    return atomic_load(x, acquire);
