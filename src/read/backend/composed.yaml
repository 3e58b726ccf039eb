name: composed
about: The operations that every backend gets from its others, unless it defines them.
ops:
  add_fetch(x, v): return fetch_add(x, v) + v
  sub_fetch(x, v): return fetch_sub(x, v) - v
  add_fetch_relaxed(x, v): return fetch_add_relaxed(x, v) + v
  sub_fetch_relaxed(x, v): return fetch_sub_relaxed(x, v) - v
  add_fetch_acquire(x, v): return fetch_add_acquire(x, v) + v
  sub_fetch_acquire(x, v): return fetch_sub_acquire(x, v) - v
  add_fetch_release(x, v): return fetch_add_release(x, v) + v
  sub_fetch_release(x, v): return fetch_sub_release(x, v) - v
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
