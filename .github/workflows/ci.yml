name: ci

on:
  push:
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    # The tests hold litmus against the compilers and headers of this Debian release.
    container: rust:1-bookworm
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: ci/test

  lint:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
      - run: ci/lint

  action:
    strategy:
      fail-fast: false
      matrix:
        include:
          - { runner: ubuntu-24.04, mode: models }
          - { runner: ubuntu-24.04-arm, mode: hardware }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: ./ci
        with:
          mode: ${{ matrix.mode }}
          backend: traditional
