name: hash-join-bucket-broken
about: >-
  The push sets the tuple's link once, before its loop. When another worker gets in first, the retry
  installs the tuple with the old link, and the other's tuple drops off the list. No barrier helps:
  this fails on every machine.
tags: [scenario, hash-join, broken]
shared:
  head: atomic u64
  key: plain u32[3]
  next: plain u64[3]
functions:
  push(t): |
    key[t] = 10 * t;
    old = read(head);
    next[t] = old;
    while (!compare_exchange(head, old, t)) {}
threads:
  first: |
    push(1);
  second: |
    push(2);
  prober: |
    p = read(head);
    read_barrier();
    while (p != 0) {
      assert(key[p] == 10 * p);
      p = next[p];
    }
forbid: next[1] + next[2] + head != 3
