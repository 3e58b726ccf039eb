name: flag-width
about: >-
  An 8-bit flag is packed beside three other bytes. RISC-V has no byte-sized atomics, so a compiler
  rewrites the whole word, and it has been claimed that this clobbers the neighbours.
arches: [riscv64]
sections:
  - heading: compiled, the flag is set by
    engine: compiled
    rows:
      - { label: gcc's own byte exchange, test: flag-width, cc: gcc }
      - { label: clang's own byte exchange, test: flag-width, cc: clang }
      - { label: a word's load and store (the control), test: flag-width, backend: clobbering-flag }
  - heading: in the test itself, the flag is set by
    rows:
      - { label: a byte exchange, test: flag-width }
      - { label: a word's load and store (the control), test: flag-width-broken }
note: >-
  Where a compiler's row is ok, the claim is false for that compiler: in no execution of its code
  does a neighbour lose a store. The word is rewritten atomically, so a store to a neighbour comes
  wholly before it or wholly after. The control shows that a real clobber would have been found.
