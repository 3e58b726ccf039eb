# Checks the memory models on every push, and real hardware on the weak-memory runners.
# It belongs in .github/workflows/, with the script that it runs in .litmus/gate.
name: litmus

on:
  push:
  pull_request:
  workflow_dispatch:
    inputs: &inputs
      riscv64-runner:
        description: The label of a riscv64 runner (default the variable LITMUS_RISCV64_RUNNER; without one, that job is skipped)
        type: string
        required: false
  workflow_call:
    inputs: *inputs

permissions:
  contents: read

env:
  # A git URL to install litmus from. Without it, the crate litmus-harness is installed.
  LITMUS_SOURCE: ${{ vars.LITMUS_SOURCE }}

jobs:
  models:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      LITMUS_MODE: models
    steps: &steps
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: sh .litmus/gate "$LITMUS_MODE"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: litmus-${{ github.job }}
          path: litmus-results

  aarch64:
    runs-on: ubuntu-24.04-arm
    timeout-minutes: 30
    env:
      LITMUS_MODE: hardware
      LITMUS_ARCH: aarch64,aarch64-lse
    steps: *steps

  riscv64:
    # Your own board runs no code from a pull request.
    if: (inputs.riscv64-runner || vars.LITMUS_RISCV64_RUNNER) && github.event_name != 'pull_request'
    runs-on: ${{ inputs.riscv64-runner || vars.LITMUS_RISCV64_RUNNER }}
    timeout-minutes: 120
    env:
      LITMUS_MODE: hardware
      LITMUS_ARCH: riscv64
    steps: *steps
