name: unlocked-test-flag-values
about: >-
  `unlocked_test_flag` is true exactly while the flag is free, and does not take it. `clear_flag`
  frees it.
tags: [contract, flag, values]
shared:
  lock: flag
threads:
  only: |
    assert(unlocked_test_flag(lock));
    assert(test_set_flag(lock));
    assert(!unlocked_test_flag(lock));
    assert(!test_set_flag(lock));
    clear_flag(lock);
    assert(unlocked_test_flag(lock));
forbid: lock != 0
