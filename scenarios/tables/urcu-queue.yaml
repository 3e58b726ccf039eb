name: urcu-queue
about: >-
  Two producers each send a message through the wait-free queue of the liburcu that is installed here, as
  the compiler builds it, inline assembly included.
library:
  package: liburcu-dev
  header: urcu/uatomic.h
  host_include_dirs: [/usr/include/x86_64-linux-gnu, /usr/include/aarch64-linux-gnu, /usr/include/riscv64-linux-gnu]
sections:
  - heading: the producers call
    engine: compiled
    rows:
      - { label: cds_wfcq_enqueue, test: urcu-queue }
      - { label: "the same, with a relaxed exchange (a control)", test: urcu-queue, cflags: [-DRELAXED] }
      - { label: "the same, too early (a control)", test: urcu-queue, cflags: [-DMISUSED] }
note: >-
  An ok holds for this client: two messages and one consumer. The queue is inlined from the headers, so
  the shared library's copy of it is not checked.
