name: ring
shared:
  R: atomic u32[4]
threads:
  producer: write(R[0], 7);
  consumer: item = read(R[0]);
forbid: consumer.item != 7
