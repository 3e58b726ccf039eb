name: ring
c:
  include_dirs: [.]
  includes: [ring.h]
  types: { u32: uint32_t }
  ops:
    write(x, v): ring_put((struct ring *)x, v);
    read(x): return ring_get((struct ring *)x);
    exchange(x, v): post(v); return 0;
    fetch_add(x, v): return look();
