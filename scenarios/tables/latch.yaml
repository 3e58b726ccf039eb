name: latch
about: >-
  A latch whose owner resets it and then looks for work. If the look overtakes the reset, the setter
  finds the latch still set, and the owner sleeps for ever.
sections:
  - heading: after the reset
    rows:
      - { label: nothing (traditional), test: latch-broken, backend: traditional }
      - { label: nothing (stdatomic), test: latch-broken, backend: stdatomic }
      - { label: memory_barrier (traditional), test: latch, backend: traditional }
      - { label: memory_barrier (stdatomic), test: latch, backend: stdatomic }
