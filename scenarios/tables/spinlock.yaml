name: spinlock
about: >-
  A test-and-test-and-set lock around a plain counter. If the store that frees it does not release,
  it can overtake the update that it guards.
sections:
  - heading: the unlock is
    rows:
      - { label: write (traditional), test: spinlock-broken, backend: traditional }
      - { label: write (stdatomic), test: spinlock-broken, backend: stdatomic }
      - { label: write_release (traditional), test: spinlock, backend: traditional }
      - { label: write_release (stdatomic), test: spinlock, backend: stdatomic }
