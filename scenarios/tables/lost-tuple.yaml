name: lost-tuple
about: >-
  While PostgreSQL's atomics were being ported to <stdatomic.h>, a parallel hash join on a RISC-V
  board returned 19,999 of 20,000 rows. Here two workers each publish a tuple with compare_exchange
  and then read the other's bucket. If both read 0, each leaves the row to the other.
arches: [riscv64, aarch64, aarch64-lse]
sections:
  - heading: read is
    reported: reported on a RISC-V board
    rows:
      - label: a volatile load (traditional)
        test: lost-tuple
        backend: traditional
        join: hand-off
        reported: 20/20 pass
      - label: relaxed
        test: lost-tuple
        backend: stdatomic-relaxed-read
        join: hand-off
        reported: 2/20 broken
      - label: relaxed, with a compiler barrier
        test: lost-tuple
        backend: stdatomic-relaxed-read-barrier
        join: hand-off
        reported: 4/20 broken
      - label: acquire
        test: lost-tuple
        backend: stdatomic-acquire-read
        join: hand-off
        reported: 2/12 broken
      - label: relaxed, with read_barrier after it in the consumer
        test: lost-tuple-consumer-barrier
        backend: stdatomic-relaxed-read
        join: consumer-barrier
        reported: about 1 in 4 broken
      - label: seq_cst (stdatomic)
        test: lost-tuple
        backend: stdatomic
        join: hand-off
        reported: 15/15 pass
  - heading: PostgreSQL's own header, compiled
    engine: compiled
    rows:
      - { label: 32-bit words, test: lost-tuple, backend: postgres, join: hand-off }
      - { label: "64-bit words, empty buckets", test: lost-tuple-64, backend: postgres }
      - { label: "64-bit words, buckets with lists", test: lost-tuple-64-list, backend: postgres, join: hand-off-64 }
note: >-
  This is a mechanism that fits, and not the proven cause of that report. The old compare-and-swap
  was documented as a full barrier and a seq_cst one is not; of the reads tried, only the seq_cst
  one hides that, which fits the five stdatomic rows. The first row is the documented contract,
  which PostgreSQL's real header does not keep. Real bucket heads have 64 bits, and on riscv64
  that header's 64-bit read is a compare-and-swap with 0. That orders it by accident, but only while
  the bucket is empty.
