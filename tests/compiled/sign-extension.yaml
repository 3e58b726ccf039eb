name: sign-extension
about: >-
  A compare-and-swap that says it succeeded has stored its value. On riscv64, `lr.w` sign-extends what it
  loads, so the expected value must be sign-extended too before the two are compared.
shared:
  word: atomic u32 = 0xffffffff
  half: atomic u64 = 0x7fffffff
threads:
  only: |
    expected = read(half) * 2 + 1;
    won = compare_exchange(word, expected, 1);
forbid: only.won == 1 && word != 1
