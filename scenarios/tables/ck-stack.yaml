name: ck-stack
about: >-
  Two threads pop and push on the stack of the Concurrency Kit that is installed here, whose pop is a
  16-byte compare-and-swap in inline assembly.
arches: [x86_64, aarch64]
library: { package: libck-dev, header: ck_md.h, host_include_dirs: [/usr/include] }
sections:
  - heading: the pop is
    engine: compiled
    rows:
      - { label: ck_stack_pop_mpmc, test: ck-stack }
      - { label: "ck_stack_trypop_mpmc, in a loop", test: ck-stack, cflags: [-DTRY] }
      - { label: "that, with x86's fences (a control)", test: ck-stack, cflags: [-DTRY, -DAS_X86] }
      - { label: "without a generation count (a control)", test: ck-stack, cflags: [-DMISUSED] }
note: >-
  An ok holds for this client: three pops and one push, in two threads. On aarch64, ck_stack_pop_mpmc
  tries again with what a failed compare-and-swap read with `ldxp`, which can be an old head and a new
  count. The first control is what a cross build gets from the ck_md.h of an x86 host.
