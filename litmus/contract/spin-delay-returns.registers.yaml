name: spin-delay-returns.registers
about: >-
  `spin_delay` overwrites no register that the compiler has a value in.
tags: [contract, compiler, barrier]
shared:
  word: atomic u64 = 3
threads:
  only: |
    a = volatile_load(word);
    b = volatile_load(word);
    c = volatile_load(word);
    d = volatile_load(word);
    e = volatile_load(word);
    f = volatile_load(word);
    g = volatile_load(word);
    h = volatile_load(word);
    spin_delay();
    volatile_store(word, a);
    volatile_store(word, b);
    volatile_store(word, c);
    volatile_store(word, d);
    volatile_store(word, e);
    volatile_store(word, f);
    volatile_store(word, g);
    volatile_store(word, h);
    sum = a + b + c + d + e + f + g + h;
forbid: only.sum != 24
