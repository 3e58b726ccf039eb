name: hash-join-bucket
about: >-
  Two workers each fill a tuple and push it on a bucket's list while a prober walks the list. An
  index stands for a pointer, and 0 for null. `compare_exchange` publishes the key and the link with
  the head, so no tuple is seen half-written; each retry writes the link again, so none is lost.
tags: [scenario, hash-join]
shared:
  head: atomic u64
  key: plain u32[3]
  next: plain u64[3]
functions:
  push(t): |
    key[t] = 10 * t;
    do {
      old = read(head);
      next[t] = old;
    } while (!compare_exchange(head, old, t));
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
