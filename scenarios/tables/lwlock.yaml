name: lwlock
about: >-
  PostgreSQL's LWLock with its wait list. The holder unlinks a waiter and then wakes it. If the two
  stores swap, the late unlink corrupts the next list that the waiter joins.
sections:
  - heading: between unlink and wake-up
    rows:
      - { label: nothing (traditional), test: lwlock-broken, backend: traditional }
      - { label: nothing (stdatomic), test: lwlock-broken, backend: stdatomic }
      - { label: write_barrier (traditional), test: lwlock, backend: traditional }
      - { label: write_barrier (stdatomic), test: lwlock, backend: stdatomic }
