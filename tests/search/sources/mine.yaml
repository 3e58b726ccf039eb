name: mine
c:
  include_dirs: [.]
  includes: [atomics.h]
  types: { u32: uint32_t }
  ops:
    read(x): return my_load(x);
    write(x, v): my_store(x, v);
    exchange(x, v): return my_swap(x, v);
    memory_barrier(): my_barrier();
