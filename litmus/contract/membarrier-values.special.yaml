name: membarrier-values.special
about: >-
  `write_membarrier` stores 0 and -1 whole at 64 bits too, though each invites a special case.
tags: [contract, compiler, write-membarrier]
shared:
  wide: atomic u64 = 0x5555555555555555
threads:
  writer: |
    write_membarrier(wide, 0);
    write_membarrier(wide, 0xffffffffffffffff);
  reader: |
    seen = volatile_load(wide);
forbid: reader.seen != 0x5555555555555555 && reader.seen != 0 && reader.seen != 0xffffffffffffffff
