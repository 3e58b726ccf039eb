name: ck-lock
about: >-
  Two threads count under the spin locks of the Concurrency Kit that is installed here, as the compiler
  builds them, inline assembly included.
library: { package: libck-dev, header: ck_md.h, host_include_dirs: [/usr/include] }
sections:
  - heading: the lock is
    engine: compiled
    rows:
      - { label: ck_spinlock_fas, test: ck-lock, cflags: [-DFAS] }
      - { label: ck_spinlock_ticket, test: ck-lock, cflags: [-DTICKET] }
      - { label: ck_spinlock_mcs, test: ck-lock, cflags: [-DMCS] }
      - { label: ck_spinlock_clh, test: ck-lock, cflags: [-DCLH] }
      - { label: "ticket, with x86's fences (a control)", test: ck-lock, cflags: [-DTICKET, -DAS_X86] }
      - { label: "fas, released too early (a control)", test: ck-lock, cflags: [-DFAS, -DMISUSED] }
note: >-
  An ok holds for this client: two threads that lock once each. The first control is what a cross build
  gets from the ck_md.h of an x86 host. The other rows put in the memory model of their target.
