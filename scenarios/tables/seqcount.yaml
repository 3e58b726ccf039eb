name: seqcount
about: >-
  FreeBSD's sequence counter, with three ways to write the reader's acquire load, named as on x86.
  All three order enough. The first one writes, even when its comparison fails, so it faults where
  the reader may only read.
sections:
  - heading: the acquire load is
    rows:
      - { label: lock cmpxchg, test: seqcount, backend: acquire-cmpxchg }
      - { label: a full fence and then a load, test: seqcount, backend: acquire-fence-load }
      - { label: a plain mov, test: seqcount, backend: acquire-mov }
  - heading: on read-only memory, it is
    rows:
      - { label: lock cmpxchg, test: seqcount-read-only, backend: acquire-cmpxchg }
      - { label: a full fence and then a load, test: seqcount-read-only, backend: acquire-fence-load }
      - { label: a plain mov, test: seqcount-read-only, backend: acquire-mov }
  - heading: the writer has
    rows:
      - { label: no barrier after the odd count, test: seqcount-broken, backend: acquire-mov }
