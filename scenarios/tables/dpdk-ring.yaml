name: dpdk-ring
about: >-
  Two producers each send a message through the ring of the DPDK that is installed here, as the compiler
  builds it, inline assembly included.
library:
  package: libdpdk-dev
  header: rte_config.h
  host_include_dirs: [/usr/include/dpdk, /usr/include/x86_64-linux-gnu/dpdk, /usr/include/aarch64-linux-gnu/dpdk]
sections:
  - heading: the producers call
    engine: compiled
    rows:
      - { label: rte_ring_mp_enqueue, test: dpdk-ring }
      - { label: "the same, with x86's barriers (a control)", test: dpdk-ring, cflags: [-DAS_X86] }
      - { label: rte_ring_sp_enqueue (a control), test: dpdk-ring, cflags: [-DMISUSED] }
note: >-
  An ok holds for this client: two messages, in a ring that neither fills nor wraps. DPDK installs the
  headers of one architecture. For any other the client takes the ring's C11 form, with an empty pause,
  which may not be what DPDK's own build chooses there.
