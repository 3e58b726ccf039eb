//! The explorer on large tests: `isa` against `c11`, memory, and two cores against one.
//!
//! `cargo bench --bench models`.

pub mod common;

use std::path::{Path, PathBuf};
use std::process::Command;

use common::{corpus, litmus, median, on_cores, peak_mib, seconds};

const RUNS: usize = 3;
const PAIRS: usize = 5;
const ARCHES: [&str; 4] = ["riscv64", "aarch64", "aarch64-lse", "x86_64"];

fn check(cores: usize, test: &Path, engine: &str, arch: &str) -> Command {
    let mut command = on_cores(cores, litmus());
    command.arg("run").arg(test).args(["--engine", engine, "--arch", arch]);
    command
}

fn main() {
    isa_against_c11();
    let folder = tempfile::tempdir().expect("a temporary folder");
    println!(
        "\n{:<16} {:>10} {:>10} {:>9} {:>9}",
        "c11, larger", "1 core", "2 cores", "speed-up", "peak MiB"
    );
    for (name, text) in [counter(10), ring(18), bucket(6), spinlock(9)] {
        let test = folder.path().join(format!("{name}.yaml"));
        std::fs::write(&test, format!("name: {name}\n{text}")).expect("the test is written");
        // Alternated, so that a slow spell of the machine falls on both.
        let mut pairs =
            [(); PAIRS].map(|()| [1, 2].map(|cores| seconds(&mut check(cores, &test, "c11", "riscv64"))));
        pairs.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
        let [one, two] = pairs[PAIRS / 2];
        let peak = peak_mib(&check(2, &test, "c11", "riscv64"));
        println!("{name:<16} {one:>8.3} s {two:>8.3} s {:>8.2}x {peak:>9.1}", one / two);
    }
}

fn isa_against_c11() {
    let files = std::fs::read_dir(corpus("scale")).expect("the corpus is readable");
    let mut tests: Vec<PathBuf> = files.map(|entry| entry.expect("an entry").path()).collect();
    tests.retain(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    tests.sort();
    tests.push(corpus("faults/whole-program").join("own-cells.yaml"));

    println!("{:<16} {:>10} {:>9}  isa / c11 on {}", "one core", "c11", "peak MiB", ARCHES.join(", "));
    for test in tests {
        let time = |engine, arch| median(RUNS, || seconds(&mut check(1, &test, engine, arch)));
        let c11 = time("c11", "riscv64");
        let isa = ARCHES.map(|arch| format!("{:.2}", time("isa", arch) / c11)).join(", ");
        let name = test.file_stem().unwrap_or_default().to_string_lossy();
        let peak = peak_mib(&check(1, &test, "c11", "riscv64"));
        println!("{name:<16} {c11:>8.4} s {peak:>9.1}  {isa}");
    }
}

/// The corpus's four tests, with more threads. Each has at least ten times the executions.
type Generated = (String, String);

fn threads(range: std::ops::Range<usize>, body: impl Fn(usize) -> String) -> String {
    range.map(|index| format!("  t{index}: '{}'\n", body(index))).collect()
}

fn counter(n: usize) -> Generated {
    let threads = threads(0..n, |me| format!("got[{me}] = atomic_fetch_add(x, 1, relaxed);"));
    let text = format!(
        "shared: {{x: atomic u32, got: 'plain u32[{n}]'}}\nthreads:\n{threads}forbid: x != {n} || got[0] == got[1]\n"
    );
    (format!("counter-{n}"), text)
}

fn ring(n: usize) -> Generated {
    let threads = threads(0..n, |me| {
        format!("atomic_store(x[{me}], 1, seq_cst); r = atomic_load(x[{}], seq_cst);", (me + 1) % n)
    });
    let sum = (0..n).map(|me| format!("t{me}.r")).collect::<Vec<_>>().join(" + ");
    (
        format!("sb-ring-{n}"),
        format!("shared: {{x: 'atomic u32[{n}]'}}\nthreads:\n{threads}forbid: {sum} == 0\n"),
    )
}

fn bucket(n: usize) -> Generated {
    let walker = "p = atomic_load(head, acquire); while (p != 0) { assert(key[p] == p); p = next[p]; }";
    let push = |me| {
        format!(
            "key[{me}] = {me}; do {{ old = atomic_load(head, relaxed); next[{me}] = old; }} \
             while (!atomic_compare_exchange(head, old, {me}, acq_rel, relaxed));"
        )
    };
    let threads = threads(0..n, |me| if me == 0 { walker.to_owned() } else { push(me) });
    let shared = format!("{{head: atomic u32, key: 'plain u32[{n}]', next: 'plain u32[{n}]'}}");
    (format!("bucket-push-{n}"), format!("shared: {shared}\nthreads:\n{threads}forbid: head == 0\n"))
}

/// Each thread takes the lock with its own number, so that symmetry does not apply.
fn spinlock(n: usize) -> Generated {
    let work = |me: usize| {
        format!(
            "do {{ free = 0; }} while (!atomic_compare_exchange(lock, free, {}, acquire, relaxed)); \
             count = count + 1; atomic_store(lock, 0, release);",
            me + 1
        )
    };
    let text = format!(
        "shared: {{lock: atomic u32, count: plain u32}}\nthreads:\n{}forbid: count != {n}\n",
        threads(0..n, work)
    );
    (format!("spinlock-{n}"), text)
}
