name: wrc
about: >-
  Write-to-read causality: a relay sees a write and raises a flag. With barriers, whoever sees the
  flag sees the write too, although the relay did not make it.
tags: [classic]
shared:
  x: atomic u32
  ready: atomic u32
threads:
  writer: |
    write(x, 1);
  relay: |
    seen = read(x);
    memory_barrier();
    write(ready, 1);
  reader: |
    seen = read(ready);
    read_barrier();
    value = read(x);
forbid: relay.seen == 1 && reader.seen == 1 && reader.value == 0
