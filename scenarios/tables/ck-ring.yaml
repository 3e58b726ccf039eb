name: ck-ring
about: >-
  Two producers each send a message through the ring of the Concurrency Kit that is installed here, as
  the compiler builds it, inline assembly included.
library: { package: libck-dev, header: ck_md.h, host_include_dirs: [/usr/include] }
sections:
  - heading: the producers call
    engine: compiled
    rows:
      - { label: ck_ring_enqueue_mpsc, test: ck-ring }
      - { label: "the same, with x86's fences (a control)", test: ck-ring, cflags: [-DAS_X86] }
      - { label: ck_ring_enqueue_spsc (a control), test: ck-ring, cflags: [-DMISUSED] }
note: >-
  An ok holds for this client: two messages, in a ring that neither fills nor wraps. The first control is
  what a cross build gets from the ck_md.h of an x86 host. The other rows put in the memory model of
  their target.
