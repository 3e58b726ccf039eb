name: flag-width-broken
about: >-
  What clobbering really takes: the flag's byte is set by loading the whole word and storing it
  back, with nothing to notice a store in between. The neighbour's byte is then put back to its old
  value, on any machine.
tags: [scenario, flag-width, broken]
shared:
  word: atomic u32
threads:
  locker: |
    old = read(word);
    write(word, (old & 0xffffff00) | 1);
  neighbour: |
    fetch_or(word, 0x700);
forbid: word != 0x701
