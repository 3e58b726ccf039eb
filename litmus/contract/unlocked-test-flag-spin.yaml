name: unlocked-test-flag-spin
about: >-
  `unlocked_test_flag` loads afresh every time, so a loop that waits on it ends once the flag is
  cleared.
tags: [contract, flag]
shared:
  lock: flag
threads:
  holder: |
    test_set_flag(lock);
    clear_flag(lock);
  waiter: |
    while (!unlocked_test_flag(lock)) {}
forbid: lock != 0
