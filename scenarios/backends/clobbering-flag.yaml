name: clobbering-flag
about: >-
  The control of the flag-width scenario: its C exchanges a byte by loading the whole word and storing
  it back, which really does undo a neighbour's store. Only `compiled` and `hardware` see that C.
extends: stdatomic
c:
  ops:
    exchange_u8(x, v): |
      volatile uint32_t *word = (volatile uint32_t *)((uintptr_t)x & ~(uintptr_t)3);
      unsigned shift = 8 * ((uintptr_t)x & 3);
      uint32_t old = *word;
      *word = (old & ~(0xffu << shift)) | (uint32_t)v << shift;
      return (uint8_t)(old >> shift);
