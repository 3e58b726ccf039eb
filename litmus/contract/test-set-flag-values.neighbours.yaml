name: test-set-flag-values.neighbours
about: >-
  The flag operations change their own flag alone, while another thread takes those beside it.
tags: [contract, flag, values]
shared:
  locks: flag[6]
threads:
  user: |
    init_flag(locks[2]);
    assert(test_set_flag(locks[2]));
    assert(test_set_flag(locks[3]));
    clear_flag(locks[2]);
    clear_flag(locks[3]);
  neighbour: |
    assert(test_set_flag(locks[1]));
    assert(test_set_flag(locks[4]));
forbid: locks[1] != 1 || locks[2] != 0 || locks[3] != 0 || locks[4] != 1
