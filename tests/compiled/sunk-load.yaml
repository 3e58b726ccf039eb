name: sunk-load
about: A plain load must stay above read_barrier, as code ported from inline assembly assumes.
shared:
  state: plain u32
  generation: plain u32
threads:
  recycler: |
    generation = 1;
    write_barrier();
    state = 1;
  checker: |
    seen = state;
    read_barrier();
    if (generation == 0) { assert(seen == 0); }
observe: [state]
