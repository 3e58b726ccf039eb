name: spelt
extends: stdatomic
c:
  ops:
    exchange(x, v): |
      __asm__ volatile("swpl %w1, wzr, %0" : "+Q"(*x) : "r"(v) : "memory");
      return 0;
    fetch_add(x, v): |
      {type} old = *(volatile {type} *)x;
      *(volatile {type} *)x = old + v;
      return old;
    compare_exchange(x, expected, v): return __atomic_compare_exchange_n(x, expected, v, 1, 5, 5);
