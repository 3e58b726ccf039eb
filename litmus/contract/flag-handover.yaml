name: flag-handover
about: >-
  `test_set_flag` acquires and `clear_flag` releases, so one holder's plain reads and writes are
  complete before the next holder's begin.
tags: [contract, flag, one-way]
shared:
  lock: flag
  data: plain u32
  reply: plain u32
threads:
  a: |
    if (test_set_flag(lock)) {
      held = 1;
      seen = reply;
      data = 1;
      clear_flag(lock);
    }
  b: |
    if (test_set_flag(lock)) {
      held = 1;
      seen = data;
      reply = 1;
      clear_flag(lock);
    }
forbid: lock != 0 || (a.held && b.held && a.seen + b.seen != 1)
