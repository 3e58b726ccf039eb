name: test-set-flag-values
about: Of two threads that try for a free flag, exactly one takes it, and it stays taken.
tags: [contract, flag, values]
shared:
  lock: flag
threads:
  a: |
    took = test_set_flag(lock);
  b: |
    took = test_set_flag(lock);
forbid: a.took + b.took != 1 || lock != 1
