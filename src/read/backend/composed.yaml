name: composed
about: The operations that every backend gets from its others, unless it defines them.
ops:
  add_fetch(x, v): return fetch_add(x, v) + v
  sub_fetch(x, v): return fetch_sub(x, v) - v
  monotonic_advance(x, target): |
    current = read(x);
    if (current >= target) {
      memory_barrier();
      return current;
    }
    do {
      if (compare_exchange(x, current, target)) { return target; }
    } while (current < target);
    return current;
