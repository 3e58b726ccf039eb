name: stack-push-fixed
about: >-
  The repair of `stack-push` (Vitess, 2026). The compare-and-swap releases. gcc 12 drops that
  release on riscv64, which `compiled` shows.
tags: [scenario, field]
shared:
  link: atomic u32
  top: atomic u32
threads:
  pusher: |
    atomic_store(link, 1, relaxed);
    atomic_compare_exchange(top, old, 1, acq_rel, acquire);
  popper: |
    node = atomic_load(top, acquire);
    rest = atomic_load(link, relaxed);
forbid: popper.node == 1 && popper.rest == 0
