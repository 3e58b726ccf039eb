name: message-passing-unfenced
about: >-
  A producer writes data and then a flag. With no barriers, Arm and RISC-V may show the consumer the
  flag and yet the old data.
tags: [classic, unfenced]
shared:
  data: atomic u32
  ready: atomic u32
threads:
  producer: |
    write(data, 42);
    write(ready, 1);
  consumer: |
    seen = read(ready);
    value = read(data);
allow: consumer.seen == 1 && consumer.value != 42
