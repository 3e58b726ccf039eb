# The command line of release 0.1. `required` counts the arguments that a command cannot do without, and
# `arguments` are ways to give them. A flag without `values` is a switch.
run:
  required: 0
  arguments: [a, "a b"]
  flags:
    --tag: {short: t, repeats: true, values: [contract]}
    --backend: {short: b, default: stdatomic, repeats: true, values: [stdatomic, "stdatomic,stdatomic"]}
    --arch: {short: a, repeats: true, values: [x86_64, x86-64, amd64, x64, aarch64, arm64, aarch64-lse, arm64-lse, aarch64-outline, arm64-outline, riscv64, rv64, riscv, RISCV64, all, "x86_64,riscv64"]}
    --engine: {short: e, repeats: true, values: [c11, isa, compiled, loom, shuttle, hardware, "c11,isa"]}
    --cc: {repeats: true, values: [gcc, "gcc,gcc"]}
    --cflags: {default: "-O2", repeats: true, values: ["-O2 -g"]}
    --unroll: {default: "16", values: ["2"]}
    --timeout: {values: ["30", "500ms", "5m", "1.5"]}
    --jobs: {short: j, values: ["2"]}
    --shard: {values: ["1/2"]}
    --replay: {values: ["0100018b"]}
    --save-failures: {values: [out]}
    --config: {values: [a.json]}
    --no-config: {}
    --strict: {}
    --deny: {repeats: true, values: [fragile]}
    --require-hardware: {}
    --format: {short: f, repeats: true, values: [human, json, junit, markdown, md, github, html, herd, JSON, json=a.json, json=-, "json=a.json,junit=a.xml"]}
    --output: {short: o, repeats: true, values: [a.json]}
    --quiet: {short: q}
    --verbose: {short: v}
    --host: {repeats: true, values: [user@board]}
    --runner: {values: ["a -b"]}
    --emulate: {}
    --ssh: {default: ssh, env: LITMUS_SSH, values: ["a -b"]}
    --machine-timeout: {default: "30s", values: ["30", "500ms", "5m", "1.5"]}
    --runs: {default: "20", values: ["2"]}
    --time: {values: ["30", "500ms", "5m", "1.5"]}
    --iterations: {values: ["2", "1e6"]}
    --seed: {values: ["2"]}
    --hang-time: {default: "1s", values: ["30", "500ms", "5m", "1.5"]}
    --color: {default: auto, values: [auto, always, never]}
list:
  required: 0
  arguments: [tests, scenarios, backends, operations]
  flags:
    --tag: {short: t, repeats: true, values: [contract]}
    --format: {short: f, default: human, values: [human, names, json]}
    --color: {default: auto, values: [auto, always, never]}
show:
  required: 0
  arguments: [a, "a b"]
  flags:
    --backend: {short: b, default: stdatomic, repeats: true, values: [stdatomic, "stdatomic,stdatomic"]}
    --arch: {short: a, repeats: true, values: [x86_64, x86-64, amd64, x64, aarch64, arm64, aarch64-lse, arm64-lse, aarch64-outline, arm64-outline, riscv64, rv64, riscv, RISCV64, all, "x86_64,riscv64"]}
    --compiled: {}
    --cc: {repeats: true, values: [gcc, "gcc,gcc"]}
    --cflags: {default: "-O2", repeats: true, values: ["-O2 -g"]}
    --source: {}
    --color: {default: auto, values: [auto, always, never]}
explain:
  required: 1
  arguments: [a]
  flags:
    --backend: {short: b, default: stdatomic, values: [stdatomic]}
    --arch: {short: a, repeats: true, values: [x86_64, x86-64, amd64, x64, aarch64, arm64, aarch64-lse, arm64-lse, aarch64-outline, arm64-outline, riscv64, rv64, riscv, RISCV64, all, "x86_64,riscv64"]}
    --engine: {short: e, repeats: true, values: [c11, isa, compiled, loom, shuttle, hardware, "c11,isa"]}
    --cc: {repeats: true, values: [gcc, "gcc,gcc"]}
    --cflags: {default: "-O2", repeats: true, values: ["-O2 -g"]}
    --svg: {values: [a.json]}
    --save: {values: [a.json]}
    --unroll: {default: "16", values: ["2"]}
    --timeout: {values: ["30", "500ms", "5m", "1.5"]}
    --jobs: {short: j, values: ["2"]}
    --host: {repeats: true, values: [user@board]}
    --runner: {values: ["a -b"]}
    --emulate: {}
    --ssh: {default: ssh, env: LITMUS_SSH, values: ["a -b"]}
    --machine-timeout: {default: "30s", values: ["30", "500ms", "5m", "1.5"]}
    --runs: {default: "20", values: ["2"]}
    --time: {values: ["30", "500ms", "5m", "1.5"]}
    --iterations: {values: ["2", "1e6"]}
    --seed: {values: ["2"]}
    --hang-time: {default: "1s", values: ["30", "500ms", "5m", "1.5"]}
    --color: {default: auto, values: [auto, always, never]}
repro:
  required: 0
  arguments: [a]
  flags:
    --backend: {short: b, default: stdatomic, repeats: true, values: [stdatomic, "stdatomic,stdatomic"]}
    --arch: {short: a, repeats: true, values: [x86_64, x86-64, amd64, x64, aarch64, arm64, aarch64-lse, arm64-lse, aarch64-outline, arm64-outline, riscv64, rv64, riscv, RISCV64, all, "x86_64,riscv64"]}
    --engine: {short: e, repeats: true, values: [c11, isa, compiled, loom, shuttle, hardware, "c11,isa"]}
    --cc: {repeats: true, values: [gcc, "gcc,gcc"]}
    --cflags: {default: "-O2", repeats: true, values: ["-O2 -g"]}
    --format: {default: human, values: [human, json]}
    --unroll: {default: "16", values: ["2"]}
    --timeout: {values: ["30", "500ms", "5m", "1.5"]}
    --jobs: {short: j, values: ["2"]}
    --processes: {}
    --workers: {values: ["2"]}
    --host: {repeats: true, values: [user@board]}
    --runner: {values: ["a -b"]}
    --emulate: {}
    --ssh: {default: ssh, env: LITMUS_SSH, values: ["a -b"]}
    --machine-timeout: {default: "30s", values: ["30", "500ms", "5m", "1.5"]}
    --runs: {default: "20", values: ["2"]}
    --time: {values: ["30", "500ms", "5m", "1.5"]}
    --iterations: {values: ["2", "1e6"]}
    --seed: {values: ["2"]}
    --hang-time: {default: "1s", values: ["30", "500ms", "5m", "1.5"]}
    --color: {default: auto, values: [auto, always, never]}
diff:
  required: 2
  arguments: ["a b"]
  flags:
    --arch: {short: a, repeats: true, values: [x86_64, x86-64, amd64, x64, aarch64, arm64, aarch64-lse, arm64-lse, aarch64-outline, arm64-outline, riscv64, rv64, riscv, RISCV64, all, "x86_64,riscv64"]}
    --engine: {short: e, repeats: true, values: [c11, isa, compiled, "c11,isa"]}
    --cc: {repeats: true, values: [gcc, "gcc,gcc"]}
    --cflags: {default: "-O2", repeats: true, values: ["-O2 -g"]}
    --op: {default: all, repeats: true, values: [read, "read,write"]}
    --size: {values: ["2"]}
    --random: {values: ["2"]}
    --seed: {default: "0", values: ["2"]}
    --out: {short: o, values: [out]}
    --format: {short: f, default: human, values: [human, json]}
    --unroll: {default: "16", values: ["2"]}
    --timeout: {values: ["30", "500ms", "5m", "1.5"]}
    --jobs: {short: j, values: ["2"]}
    --color: {default: auto, values: [auto, always, never]}
fix:
  required: 0
  arguments: [a, "a b"]
  flags:
    --tag: {short: t, repeats: true, values: [contract]}
    --backend: {short: b, default: stdatomic, values: [stdatomic]}
    --arch: {short: a, default: all, repeats: true, values: [x86_64, x86-64, amd64, x64, aarch64, arm64, aarch64-lse, arm64-lse, aarch64-outline, arm64-outline, riscv64, rv64, riscv, RISCV64, all, "x86_64,riscv64"]}
    --change: {values: [test, backend]}
    --allow-fragile: {}
    --alternatives: {default: "3", values: ["2"]}
    --costs: {values: [a.json]}
    --format: {short: f, default: human, values: [human, json, bare]}
    --unroll: {default: "16", values: ["2"]}
    --timeout: {values: ["30", "500ms", "5m", "1.5"]}
    --jobs: {short: j, values: ["2"]}
    --keep: {repeats: true, values: [read, read=relaxed]}
    --out: {short: o, values: [a.json]}
    --line: {repeats: true, values: ["2", "2,4"]}
    --prune: {}
    --write: {}
    --color: {default: auto, values: [auto, always, never]}
gen:
  required: 0
  flags:
    --out: {short: o, default: generated, values: [out]}
    --cycle: {repeats: true, values: ["PodWR Fre PodWR Fre"]}
    --threads: {default: "2,3", repeats: true, values: ["2", "2,4"]}
    --op: {default: all, repeats: true, values: [read, "read,write"]}
    --count: {short: "n", default: "100", values: ["2"]}
    --seed: {default: "0", values: ["2"]}
    --contract: {default: traditional, values: [stdatomic]}
    --jobs: {short: j, values: ["2"]}
    --color: {default: auto, values: [auto, always, never]}
bench:
  required: 0
  arguments: [a, "a b"]
  flags:
    --backend: {short: b, repeats: true, values: [stdatomic, "stdatomic,stdatomic"]}
    --arch: {short: a, repeats: true, values: [x86_64, x86-64, amd64, x64, aarch64, arm64, aarch64-lse, arm64-lse, aarch64-outline, arm64-outline, riscv64, rv64, riscv, RISCV64, all, "x86_64,riscv64"]}
    --cc: {repeats: true, values: [gcc, "gcc,gcc"]}
    --cflags: {default: "-O2", repeats: true, values: ["-O2 -g"]}
    --op: {default: all, repeats: true, values: [read, fetch_add, spinlock, lwlock, seqcount, hash_build, hash_probe, operations, workloads, "read,write"]}
    --workload: {repeats: true, values: [read, fetch_add, spinlock, lwlock, seqcount, hash_build, hash_probe, operations, workloads, "read,write"]}
    --width: {repeats: true, values: ["32", "64", u32, u64, "32,64"]}
    --sharing: {repeats: true, values: [uncontended, contended, separate, "uncontended,contended"]}
    --threads: {repeats: true, values: ["2", "2,4"]}
    --placement: {default: compact, values: [compact, spread, siblings]}
    --runs: {default: "20", values: ["2"]}
    --sample-time: {default: "3ms", values: ["500ms", "1.5"]}
    --force: {}
    --format: {default: human, values: [human, json, csv, svg, table]}
    --save: {values: [out]}
    --fail-slower: {values: ["5%"]}
    --no-verdicts: {}
    --host: {repeats: true, values: [user@board]}
    --runner: {values: ["a -b"]}
    --emulate: {}
    --ssh: {default: ssh, env: LITMUS_SSH, values: ["a -b"]}
    --machine-timeout: {default: "30s", values: ["30", "500ms", "5m", "1.5"]}
    --color: {default: auto, values: [auto, always, never]}
bench compare:
  required: 2
  arguments: ["a b"]
  flags:
    # Its default has a test of its own: the first column, unless that counts the rows or never changes.
    --column: {short: C, values: ["2"]}
    --format: {default: human, values: [human, json]}
    --color: {default: auto, values: [auto, always, never]}
export:
  required: 2
  arguments: [a]
  flags:
    --to: {values: [herd, c, loom]}
    --backend: {short: b, default: stdatomic, values: [stdatomic]}
    --arch: {short: a, values: [x86_64, x86-64, amd64, x64, aarch64, arm64, aarch64-lse, arm64-lse, aarch64-outline, arm64-outline, riscv64, rv64, riscv, RISCV64]}
    --engine: {short: e, default: isa, values: [c11, isa]}
    --output: {short: o, values: [a.json]}
    --color: {default: auto, values: [auto, always, never]}
pack:
  required: 0
  arguments: [a, "a b"]
  flags:
    --tag: {short: t, repeats: true, values: [contract]}
    --backend: {short: b, default: stdatomic, repeats: true, values: [stdatomic, "stdatomic,stdatomic"]}
    --arch: {short: a, repeats: true, values: [x86_64, x86-64, amd64, x64, aarch64, arm64, aarch64-lse, arm64-lse, aarch64-outline, arm64-outline, riscv64, rv64, riscv, RISCV64, all, "x86_64,riscv64"]}
    --output: {short: o, default: litmus-bundle, values: [out]}
    --cc: {values: [gcc]}
    --cflags: {default: "-O2", values: ["-O2 -g"]}
    --source-only: {}
    --runs: {default: "20", values: ["2"]}
    --time: {values: ["30", "500ms", "5m", "1.5"]}
    --iterations: {values: ["2", "1e6"]}
    --seed: {values: ["2"]}
    --hang-time: {default: "1s", values: ["30", "500ms", "5m", "1.5"]}
    --color: {default: auto, values: [auto, always, never]}
merge:
  required: 1
  arguments: [a, "a b"]
  flags:
    --partial: {}
    --strict: {}
    --deny: {repeats: true, values: [fragile]}
    --require-hardware: {}
    --format: {short: f, repeats: true, values: [human, json, junit, markdown, md, github, html, herd, JSON, json=a.json, json=-, "json=a.json,junit=a.xml"]}
    --output: {short: o, repeats: true, values: [a.json]}
    --quiet: {short: q}
    --verbose: {short: v}
    --color: {default: auto, values: [auto, always, never]}
report:
  required: 1
  arguments: [a, "a b"]
  flags:
    --format: {short: f, repeats: true, values: [human, json, junit, markdown, md, github, html, herd, JSON, json=a.json, json=-, "json=a.json,junit=a.xml"]}
    --output: {short: o, repeats: true, values: [a.json]}
    --quiet: {short: q}
    --verbose: {short: v}
    --color: {default: auto, values: [auto, always, never]}
init:
  required: 0
  arguments: [a]
  flags:
    --ci: {default: github, values: [github, gitlab, "none"]}
    --force: {}
    --color: {default: auto, values: [auto, always, never]}
doctor:
  required: 0
  flags:
    --backend: {short: b, repeats: true, values: [stdatomic, "stdatomic,stdatomic"]}
    --arch: {short: a, repeats: true, values: [x86_64, x86-64, amd64, x64, aarch64, arm64, aarch64-lse, arm64-lse, aarch64-outline, arm64-outline, riscv64, rv64, riscv, RISCV64, all, "x86_64,riscv64"]}
    --cc: {repeats: true, values: [gcc, "gcc,gcc"]}
    --cflags: {default: "-O2", repeats: true, values: ["-O2 -g"]}
    --color: {default: auto, values: [auto, always, never]}
schema:
  required: 1
  arguments: [test, backend, config, results]
  flags:
    --color: {default: auto, values: [auto, always, never]}
completions:
  required: 1
  arguments: [bash, elvish, fish, powershell, zsh]
  flags:
    --color: {default: auto, values: [auto, always, never]}
man:
  required: 0
  arguments: [run]
  flags:
    --dir: {values: [out]}
    --color: {default: auto, values: [auto, always, never]}
