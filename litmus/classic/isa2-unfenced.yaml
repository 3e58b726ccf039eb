name: isa2-unfenced
about: >-
  ISA2: a message is passed on through two flags. With no barriers, the second flag may arrive
  before the data.
tags: [classic, unfenced]
shared:
  data: atomic u32
  first: atomic u32
  second: atomic u32
threads:
  producer: |
    write(data, 42);
    write(first, 1);
  relay: |
    seen = read(first);
    write(second, 1);
  consumer: |
    seen = read(second);
    value = read(data);
allow: relay.seen == 1 && consumer.seen == 1 && consumer.value != 42
