//! The published suites, beside herd7: each as one whole process on one core, on the same files.
//!
//! `cargo bench --bench herd`, with `herd7` on `PATH` for its column. herd7 takes minutes, so
//! `cargo bench --bench herd -- 20` gives both only every 20th file.

pub mod common;

use std::path::PathBuf;

use common::{corpus, litmus, median, on_cores, peer, seconds};

/// Each suite, with the ratio that litmus is meant to reach.
const SUITES: [(&str, u32); 2] = [("public/riscv64", 200), ("public/aarch64", 1000)];
const RUNS: usize = 11;

fn main() {
    let every = std::env::args().find_map(|argument| argument.parse().ok()).unwrap_or(1_usize).max(1);
    let herd7 = peer("herd7");
    println!(
        "{:<16} {:>6} {:>10} {:>10} {:>7} {:>7}",
        "one core", "tests", "herd7", "litmus", "ratio", "target"
    );
    for (suite, target) in SUITES {
        let files: Vec<PathBuf> = herd_files(suite).into_iter().step_by(every).collect();
        let ours =
            median(RUNS, || seconds(on_cores(1, litmus()).args(["run", "--format", "herd"]).args(&files)));
        let theirs = herd7.as_ref().map_or(f64::NAN, |herd7| seconds(on_cores(1, herd7).args(&files)));
        println!(
            "{suite:<16} {:>6} {theirs:>8.1} s {ours:>8.3} s {:>7.0} {target:>7}",
            files.len(),
            theirs / ours
        );
    }
}

fn herd_files(suite: &str) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(corpus(suite)).expect("the corpus is readable");
    let mut files: Vec<PathBuf> = entries.map(|entry| entry.expect("an entry").path()).collect();
    files.retain(|path| path.extension().is_some_and(|extension| extension == "litmus"));
    files.sort();
    files
}
