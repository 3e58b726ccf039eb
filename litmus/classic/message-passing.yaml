name: message-passing
about: Data written before the flag is visible after the flag.
tags: [classic]
shared:
  data: plain u32
  ready: atomic u32
threads:
  producer: |
    data = 42;
    write_barrier();
    write(ready, 1);
  consumer: |
    seen = read(ready);
    read_barrier();
    if (seen) { value = data; }
forbid: consumer.seen == 1 && consumer.value != 42
