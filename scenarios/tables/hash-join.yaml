name: hash-join
about: >-
  Other forms of the parallel hash join of `litmus repro lost-tuple`: one that loses rows even on
  x86, and two that lose none whatever a read is made of.
sections:
  - heading: the hand-off is write, then read_membarrier
    rows:
      - { label: traditional, test: lost-tuple-membarrier, backend: traditional, join: membarrier }
      - { label: stdatomic, test: lost-tuple-membarrier, backend: stdatomic, join: membarrier }
  - heading: repaired, with relaxed reads
    rows:
      - label: memory_barrier in the hand-off
        test: lost-tuple-fixed
        backend: stdatomic-relaxed-read
        join: fenced
      - label: a barrier between build and probe
        test: hash-join-phases
        backend: stdatomic-relaxed-read
        join: phases
  - heading: a push on one bucket
    rows:
      - { label: links again on each retry, test: hash-join-bucket }
      - { label: keeps its first link, test: hash-join-bucket-broken }
