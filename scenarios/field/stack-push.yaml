name: stack-push
about: >-
  Vitess, 2026: a node pushed with a relaxed compare-and-swap is popped with its old link. The
  popper acquires, but there is no release for it to pair with.
tags: [scenario, field, broken]
shared:
  link: atomic u32
  top: atomic u32
threads:
  pusher: |
    atomic_store(link, 1, relaxed);
    atomic_compare_exchange(top, old, 1, relaxed, relaxed);
  popper: |
    node = atomic_load(top, acquire);
    rest = atomic_load(link, relaxed);
forbid: popper.node == 1 && popper.rest == 0
