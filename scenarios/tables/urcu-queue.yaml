name: urcu-queue
about: >-
  Two producers each send a message through the wait-free queue of the liburcu that is installed here, as
  the compiler builds it, inline assembly included.
library:
  package: liburcu-dev
  header: urcu/uatomic.h
  host_include_dirs: [/usr/include/x86_64-linux-gnu, /usr/include/aarch64-linux-gnu, /usr/include/riscv64-linux-gnu]
sections:
  - heading: the queue is
    engine: compiled
    rows:
      - { label: as installed, test: urcu-queue }
      - { label: with barriers around its updates, test: urcu-queue, cflags: [-DFENCED] }
      - { label: "the same, but for the exchange (a control)", test: urcu-queue, cflags: [-DFENCED, -DRELAXED] }
      - { label: sent a message too early (a control), test: urcu-queue, cflags: [-DFENCED, -DMISUSED] }
note: >-
  The queue counts on a full barrier around each update, even a compare-and-swap that fails. Where the
  first row is broken and the second is ok, the compiler's builtin under it gives less. An ok holds
  for this client: two messages and one consumer. The queue is inlined from the headers, so the shared
  library's copy of it is not checked.
