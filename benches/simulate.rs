//! What `simulate` finds in the corpus, and what a large join costs it. It fails if a result is wrong.
//!
//! `cargo bench --bench simulate`, or with some of `join`, `programs`, `larger` and `outcomes` after `--`.
//! `LITMUS_ARCHES` limits them to some architectures, as in `aarch64,riscv64`.

pub mod common;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use common::{corpus, litmus, on_cores};
use serde_json::Value;

const ARCHES: [&str; 3] = ["x86_64", "aarch64", "riscv64"];
/// gcc 12 miscompiles a compare-and-swap on riscv64, which breaks some correct programs.
const COMPILER: &str = "clang-19";

fn main() {
    let asked: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    let is_asked = |part: &str| asked.is_empty() || asked.iter().any(|it| it == part);
    let arches = std::env::var("LITMUS_ARCHES").unwrap_or_else(|_| ARCHES.join(","));
    if is_asked("join") {
        join(&arches);
    }
    for (part, times) in [("programs", 1), ("larger", 10)] {
        if is_asked(part) {
            programs(&arches, times);
        }
    }
    if is_asked("outcomes") {
        outcomes(&arches);
    }
}

fn command(file: &Path, arch: &str, engines: &str) -> Command {
    let mut command = on_cores(2, litmus());
    command
        .arg("run")
        .arg(file)
        .args(["--seed", "0"])
        .args(["--arch", arch, "--engine", engines, "--cc", COMPILER, "--format", "json"]);
    command
}

/// A broken result exits with 1, so only the JSON counts.
fn results(command: &mut Command) -> Vec<Value> {
    let output = command.output().expect("litmus starts");
    let json: Value = serde_json::from_slice(&output.stdout)
        .unwrap_or_else(|_| panic!("{command:?}: {}", String::from_utf8_lossy(&output.stderr)));
    json["results"].as_array().expect("results").clone()
}

fn engine<'a>(result: &'a Value, name: &str) -> Option<&'a Value> {
    result["engines"].as_array()?.iter().find(|engine| engine["engine"] == name)
}

/// The broken runs, and all of them.
fn counts(command: &mut Command) -> [u64; 2] {
    let results = results(command);
    let found = engine(&results[0], "simulate").expect("a simulation");
    assert!(found["status"] != "inconclusive", "{command:?}: {found}");
    ["broken_runs", "runs"].map(|key| found[key].as_u64().unwrap_or_else(|| panic!("{command:?}: {found}")))
}

/// Whole runs of the binary, with the build and the shrinking.
fn join(arches: &str) {
    let file = &corpus("programs").join("hash_join.c");
    println!("| `BUG` | Target | Broken | Time | MiB | Ten times the rows | Ratio |");
    for (bug, arch) in (0..3).flat_map(|bug| arches.split(',').map(move |arch| (bug, arch))) {
        let [(broken, small, peak), (_, large, _)] = [20_000, 200_000].map(|rows| {
            let (cache, report) = (tempfile::tempdir().expect("a folder"), "peak");
            let inner = command(file, arch, "simulate");
            let mut timed = Command::new("time");
            timed.args(["--quiet", "--format", "%M", "--output"]).arg(cache.path().join(report));
            timed.arg(inner.get_program()).args(inner.get_args()).env("LITMUS_CACHE_DIR", cache.path());
            let start = Instant::now();
            let [broken, _] =
                counts(timed.args(["--runs", "20", &format!("--cflags=-DROWS={rows} -DBUG={bug}")]));
            let kib = std::fs::read_to_string(cache.path().join(report)).expect("the report of `time`");
            assert_eq!(broken > 0, bug == 2 || (bug == 1 && arch != "x86_64"), "{timed:?}");
            (broken, start.elapsed().as_secs_f64(), kib.trim().parse::<f64>().expect("KiB") / 1024.0)
        });
        println!(
            "| {bug} | {arch} | {broken}/20 | {small:.1} s | {peak:.0} | {large:.1} s | {:.1} |",
            large / small
        );
    }
}

/// Each form of each program with default settings, and with its `N` so many times as large.
fn programs(arches: &str, times: u64) {
    let folder = corpus("programs");
    let expected = std::fs::read(folder.join("expected.json")).expect("the corpus is readable");
    let expected: BTreeMap<String, Vec<Value>> = serde_json::from_slice(&expected).expect("valid JSON");
    let (mut correct, mut found, mut wrong) = (0, Vec::new(), Vec::new());
    for (name, forms) in &expected {
        let source = std::fs::read_to_string(folder.join(name)).expect("the corpus is readable");
        let size =
            source.lines().find_map(|line| line.strip_prefix("#define N ")?.trim().parse::<u64>().ok());
        let size = size.expect("a default N") * times;
        for (form, arch) in forms.iter().flat_map(|form| arches.split(',').map(move |arch| (form, arch))) {
            let Some(verdict) = form[arch].as_str() else { continue };
            let flags =
                ["cflags".to_owned(), format!("{arch}_cflags")].map(|key| form[key].as_str().unwrap_or(""));
            let flags = format!("--cflags=-DN={size} {}", flags.join(" "));
            let [broken, runs] = counts(command(&folder.join(name), arch, "simulate").arg(&flags));
            let case = format!("{name} {flags} on {arch}: {broken}/{runs}");
            match (verdict == "broken", broken > 0) {
                (false, false) => correct += 1,
                (true, true) => found.push((broken, case)),
                // The program says so itself.
                (true, false) if source.to_lowercase().contains("load buffering") => {
                    println!("out of reach: {case}")
                }
                _ => wrong.push(case),
            }
        }
    }
    found.sort();
    println!(
        "At {times} times N: {} broken forms found, and {correct} correct ones not blamed. The rarest:",
        found.len()
    );
    found.iter().take(3).for_each(|(_, case)| println!("  {case}"));
    assert!(wrong.is_empty(), "wrong: {wrong:#?}");
}

/// Beside `compiled`, on the corpus's YAML tests.
fn outcomes(arches: &str) {
    let (mut tests, mut allowed, mut reached) = (0, 0, 0);
    for folder in ["generated/yaml", "handoff", "field", "language", "loops"] {
        for result in results(&mut command(&corpus(folder), arches, "compiled,simulate")) {
            let [Some(all), Some(some)] = ["compiled", "simulate"].map(|name| engine(&result, name)) else {
                continue;
            };
            if !["ok", "broken"].iter().any(|status| all["status"] == *status) {
                continue;
            }
            let [all, some] = [all, some].map(|engine| {
                let rows = engine["outcomes"].as_array().into_iter().flatten();
                rows.map(|row| row["values"].to_string()).collect::<BTreeSet<_>>()
            });
            assert!(
                some.is_subset(&all),
                "{} on {}: {some:?} is not within {all:?}",
                result["test"],
                result["arch"]
            );
            (tests, allowed, reached) = (tests + 1, allowed + all.len(), reached + some.len());
        }
    }
    let share = 100.0 * reached as f64 / allowed as f64;
    println!(
        "In {tests} results it reaches {reached} of the {allowed} outcomes that `compiled` allows ({share:.1}%), and no other."
    );
    assert!(share >= 95.0);
}
