//! Times `litmus repro lost-tuple --arch riscv64`, whose verdicts have a target of 5 s, and counts the rows that the
//! `read_membarrier` join loses on this machine.

pub mod common;

use std::path::Path;
use std::process::Command;

use serde_json::Value;

const RUNS: usize = 5;
const TARGET_SECONDS: f64 = 5.0;
const TABLE: [&str; 4] = ["repro", "lost-tuple", "--arch", "riscv64"];
const VERDICTS: [&str; 2] = ["--engine", "c11,isa,compiled"];

fn litmus(cache: &Path, arguments: &[&str]) -> Command {
    let mut command = Command::new(common::litmus());
    command.args(arguments).env("LITMUS_CACHE_DIR", cache);
    command
}

/// The rows of a table's first section.
fn rows(mut command: Command) -> Vec<Value> {
    let output = command.args(["--format", "json"]).output().expect("litmus starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let table: Value = serde_json::from_slice(&output.stdout).expect("a table");
    table["sections"][0]["rows"].as_array().expect("rows").clone()
}

fn main() {
    let fresh = || tempfile::tempdir().expect("a cache directory");
    let cache = fresh();
    let table = rows(litmus(cache.path(), &TABLE));
    let column: Vec<&Value> = table.iter().map(|row| &row["verdicts"]["riscv64"]).collect();
    assert_eq!(column, ["ok", "broken", "broken", "broken", "broken", "ok"]);

    let time = |cache: &Path, flags: &[&str]| common::seconds(litmus(cache, &TABLE).args(flags));
    let cold = common::median(RUNS, || time(fresh().path(), &VERDICTS));
    let cached = common::median(RUNS, || time(cache.path(), &VERDICTS));
    let models = common::median(RUNS, || time(cache.path(), &["--engine", "c11,isa"]));
    println!("litmus {}, median of {RUNS}, target {TARGET_SECONDS} s", TABLE.join(" "));
    println!(
        "  empty build cache {cold:.3} s, cached {cached:.3} s, without the compiled rows {models:.3} s"
    );

    println!("  with the simulated column, once, {:.1} s", time(cache.path(), &[]));

    for (workers, flags) in [("threads", &[][..]), ("processes", &["--processes"])] {
        let mut join =
            litmus(cache.path(), &["repro", "lost-tuple-membarrier", "--arch", std::env::consts::ARCH]);
        join.args(["--engine", "hardware"]).args(flags);
        for row in rows(join) {
            let (backend, counts) = (row["backend"].as_str().expect("a name"), &row["hardware"][0]);
            let returned = counts["rows"].as_array().into_iter().flatten().filter_map(Value::as_u64);
            let Some(fewest) = returned.min() else { continue };
            let (broken, runs) = (&counts["broken_runs"], &counts["runs"]);
            println!(
                "read_membarrier join, {backend}, {workers}: {broken}/{runs} broken, fewest rows {fewest}"
            );
        }
    }
    assert!(cold < TARGET_SECONDS, "the table took {cold:.1} s");
}
