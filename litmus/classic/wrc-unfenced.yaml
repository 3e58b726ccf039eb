name: wrc-unfenced
about: >-
  Write-to-read causality: a relay sees a write and raises a flag. With no barriers, a third thread
  may see the flag and not the write.
tags: [classic, unfenced]
shared:
  x: atomic u32
  ready: atomic u32
threads:
  writer: |
    write(x, 1);
  relay: |
    seen = read(x);
    write(ready, 1);
  reader: |
    seen = read(ready);
    value = read(x);
allow: relay.seen == 1 && reader.seen == 1 && reader.value == 0
