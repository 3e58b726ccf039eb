name: flag-width
about: >-
  An 8-bit flag shares a word with three other bytes. RISC-V has no byte-sized atomics, so compilers
  rewrite the whole word in an `lr`/`sc` loop, and it has been claimed that this clobbers the
  neighbours. A store to a neighbour makes the `sc` fail and the loop start again, so it should not;
  `compiled` checks the real loop.
tags: [scenario, flag-width]
shared:
  bytes: atomic u8[4]
threads:
  locker: |
    was = exchange(bytes[0], 1);
  neighbour: |
    write(bytes[1], 7);
    write(bytes[3], 9);
forbid: locker.was != 0 || bytes[0] != 1 || bytes[1] != 7 || bytes[2] != 0 || bytes[3] != 9
