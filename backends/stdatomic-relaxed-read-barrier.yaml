name: stdatomic-relaxed-read-barrier
about: stdatomic with a relaxed `read` between compiler barriers.
extends: stdatomic
ops:
  read(x): |
    compiler_barrier();
    value = atomic_load(x, relaxed);
    compiler_barrier();
    return value;
