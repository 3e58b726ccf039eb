name: phase-barrier
about: >-
  A barrier between two phases of work. Waiting for everyone is not enough: the new phase number
  must also carry everyone's work.
sections:
  - heading: around the phase number
    rows:
      - { label: nothing (traditional), test: phase-barrier-broken, backend: traditional }
      - { label: nothing (stdatomic), test: phase-barrier-broken, backend: stdatomic }
      - { label: memory_barrier (traditional), test: phase-barrier, backend: traditional }
      - { label: memory_barrier (stdatomic), test: phase-barrier, backend: stdatomic }
