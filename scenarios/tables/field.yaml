name: field
about: >-
  Nine ordering bugs that were reported in real projects. Each is reduced to its mistake, keeps none
  of the code, and is followed by its repair.
sections:
  - heading: bug
    rows:
      - { label: "PostgreSQL AIO: done before its result", test: aio-result }
      - { label: "  repaired", test: aio-result-fixed }
      - { label: "PostgreSQL LWLock: a late unlink", test: lwlock-wake }
      - { label: "  repaired", test: lwlock-wake-fixed }
      - { label: "QEMU: a lost wake-up", test: poll-notify }
      - { label: "  repaired", test: poll-notify-fixed }
      - { label: "FreeBSD SMR: a missed reader", test: smr-enter }
      - { label: "  repaired", test: smr-enter-fixed }
      - { label: "FreeBSD buf_ring: a slot reused early", test: ring-slot }
      - { label: "  repaired", test: ring-slot-fixed }
      - { label: "DPDK MCS lock: a lost hand-over", test: mcs-handover }
      - { label: "  repaired", test: mcs-handover-fixed }
      - { label: "CPython: a half-written entry", test: type-cache }
      - { label: "  repaired", test: type-cache-fixed }
      - { label: "MariaDB InnoDB: a sleeper never woken", test: mutex-waiters }
      - { label: "  repaired", test: mutex-waiters-fixed }
      - { label: "Vitess: a stale link", test: stack-push }
      - { label: "  repaired", test: stack-push-fixed }
