name: isa2
about: >-
  ISA2: a message is passed on through two flags. With a barrier at each step, the data arrives with
  the second flag.
tags: [classic]
shared:
  data: atomic u32
  first: atomic u32
  second: atomic u32
threads:
  producer: |
    write(data, 42);
    write_barrier();
    write(first, 1);
  relay: |
    seen = read(first);
    memory_barrier();
    write(second, 1);
  consumer: |
    seen = read(second);
    read_barrier();
    value = read(data);
forbid: relay.seen == 1 && consumer.seen == 1 && consumer.value != 42
