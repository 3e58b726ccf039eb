name: flag-lock
shared: { lock: flag, count: plain u32 }
functions:
  work(): |
    while (!test_set_flag(lock)) { spin_delay(); }
    count = count + 1;
    clear_flag(lock);
threads: { a: work(), b: work() }
observe: [lock]
forbid: count != 2
---
name: lock-kept
shared: { lock: flag }
threads:
  a: while (!test_set_flag(lock)) {}
  b: while (!test_set_flag(lock)) {}
observe: [lock]
---
name: retry-and-walk
shared: { head: atomic u64, next: "plain u32[3]" }
functions:
  push(t): |
    old = read(head);
    do { next[t] = old; } while (!compare_exchange(head, old, t));
threads:
  a: push(1)
  b: push(2)
  walker: for (p = read(head); p; p = next[p]) { sum += p; }
observe: [walker.sum, head]
---
name: packed-bytes
shared: { w: atomic u8 = 255, x: atomic u8 = 2, y: atomic u16 = 65535, z: "atomic u8[3]" }
threads:
  a: r = fetch_add(w, 1); s = exchange(z[r & 2], 9); write(y, 5)
  b: r = 2; s = compare_exchange(x, r, 7); r = fetch_or(y, 256)
observe: [a.r, a.s, b.r, b.s, w, x, y, "z[1]", "z[2]"]
---
name: each-fault
shared: { n: atomic u32, slot: "plain u32[2]" }
threads:
  a: write(n, 1); write(n, 2); write(n, 3); write(n, 4)
  b: |
    r = read(n);
    assert(r != 1);
    slot[r == 2 ? 2 : 0] = 1;
    s = 8 / (r - 3) + (1 << r * 16);
observe: [b.r, b.s]
---
name: read-only
shared: { seq: readonly atomic u32 = 2 }
threads:
  a: r = 0; compare_exchange(seq, r, 0)
observe: [a.r]
---
name: read-only-byte
shared: { before: atomic u8, fixed: readonly atomic u8 = 2, after: atomic u8 }
threads:
  a: fetch_add(before, 1); fetch_add(after, 1)
  b: r = 0; if (read(after)) { compare_exchange(fixed, r, 0); }
observe: [before, after]
---
name: evaluation-order
shared: { x: atomic u32 = 5, y: atomic u8 = 1 }
functions:
  find(limit): |
    for (i = 0; i < 4; i++) {
      if (i == 1) { continue; }
      if (fetch_add(x, i) > limit) { return i; }
    }
threads:
  a: |
    r = 3;
    sum = r + compare_exchange(x, r, 9) + r;
    wide = 0x101;
    swapped = compare_exchange(y, wide, 0x102);
    first = find(6) * 10 + find(99);
    if (read(y) == 2) { return; }
    first = 0;
observe: [a.sum, a.wide, a.swapped, a.first, x, y]
---
name: sequence-lock
shared: { seq: atomic u32, data: atomic u64 }
threads:
  writer: write(seq, 1); write(data, 7); write(seq, 2)
  reader: |
    do {
      before = read(seq);
      value = read(data);
    } while (before & 1 || before != read(seq));
observe: [reader.before, reader.value]
---
name: unbounded
shared: { stop: atomic u32, n: atomic u32 }
threads:
  a: while (!read(stop)) { fetch_add(n, 1); }
observe: [stop]
---
name: merged-neighbours
shared: { x: atomic u8 = 7, from: 'plain u8[4] = {1, 2, 3, 4}', gap: atomic u32, to: 'plain u8[4]' }
threads:
  a: r = read(x); to[1] = from[1]; to[2] = from[2]; write(gap, r); from[1] = 5; from[2] = 6;
observe: [from, to]
