name: litmus
description: Check a C atomics layer against the memory models of aarch64, riscv64 and x86-64, or on real hardware

inputs:
  mode:
    description: "`models` works on any runner; `hardware` needs a real machine of the architecture"
    default: models
  tests:
    description: Tests, files or directories, one on each line (default from litmus.yaml, else the built-in suite)
  backend:
    description: Backends by name or file, separated by commas (default from litmus.yaml, else stdatomic)
  arch:
    description: Architectures, separated by commas (models default to litmus.yaml, else all; hardware to the runner's)
  shard:
    description: K/N, to split the tests over a matrix of jobs
  baseline:
    description: Saved results, so that only a failure that they do not have fails the job
  args:
    description: More arguments for `litmus run`, one on each line
  results:
    description: The directory for results.json, junit.xml, summary.md and report.html
    default: litmus-results

runs:
  using: composite
  steps:
    # Inputs reach the script as variables, so that a shell never parses them.
    - shell: bash
      run: LITMUS_SOURCE="$GITHUB_ACTION_PATH/.." sh "$GITHUB_ACTION_PATH/gate" "$LITMUS_MODE"
      env:
        LITMUS_MODE: ${{ inputs.mode }}
        LITMUS_TESTS: ${{ inputs.tests }}
        LITMUS_BACKEND: ${{ inputs.backend }}
        LITMUS_ARCH: ${{ inputs.arch }}
        LITMUS_SHARD: ${{ inputs.shard }}
        LITMUS_BASELINE: ${{ inputs.baseline }}
        LITMUS_ARGS: ${{ inputs.args }}
        LITMUS_RESULTS: ${{ inputs.results }}
