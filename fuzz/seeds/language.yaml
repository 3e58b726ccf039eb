---
name: "every form"
tags: [a, b]
shared:
  head: &word atomic u32 = 0x1
  tail: *word
  limit: readonly atomic u8 = 2u
  next: plain u64[3] = {1, 2}
  <<: {locks: "flag[2]"}
functions:
  load(x, order): return atomic_load_explicit(&x, order)
  sum(array, total): >
    for (i = 0; i < 3; i++) { if (!array[i]) continue; total += array[i] % 7 << 1 }
threads:
  on: |
    /* a comment */ sum(next, r) // another
    while ((s = load(head, memory_order_acquire)) && !test_set_flag(locks[s & 1])) { if (r--) break }
    t = r ? ~s : -r
  no: "do { e = read(limit) } while (!compare_exchange(tail, next[e], 1))\nassert(e || 1 / e)"
observe: [next, locks, on.t]
allow: '!(no.e >= 2)'
forbid: on.r == 1 && (head != 1 || next[2] + 1 < tail)
