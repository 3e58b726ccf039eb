name: init-flag-values
about: >-
  `init_flag` leaves a flag free, whatever it held, for the thread that is handed it afterwards.
tags: [contract, flag, values]
shared:
  lock: flag
  ready: atomic u32
threads:
  owner: |
    test_set_flag(lock);
    init_flag(lock);
    write_barrier();
    write(ready, 1);
  user: |
    seen = read(ready);
    read_barrier();
    if (seen) { took = test_set_flag(lock); }
forbid: user.took != user.seen || lock != user.seen
