//! Whole programs: beside GenMC on the same C files, and two cores against one.
//!
//! `cargo bench --bench programs`, with `genmc` on `PATH` for its columns.

pub mod common;

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use common::{corpus, litmus, median, on_cores, peak_mib, peer, seconds};
use serde::Deserialize;

const RUNS: usize = 5;
const PAIRS: usize = 3;

/// A program's flags for each of GenMC's models.
#[derive(Deserialize)]
struct Sizes {
    rc11: Size,
    imm: Size,
}

#[derive(Deserialize)]
struct Size {
    cflags: String,
}

#[derive(Clone, Copy)]
struct Check<'a> {
    file: &'a Path,
    cflags: &'a str,
    engine: &'a str,
    arch: &'a str,
}

impl Check<'_> {
    /// Measures one whole run, which has to build the program.
    fn cold<T>(self, cores: usize, measure: impl FnOnce(&mut Command) -> T) -> T {
        let cache = tempfile::tempdir().expect("a temporary folder");
        let mut command = on_cores(cores, litmus());
        command.env("LITMUS_CACHE_DIR", cache.path()).arg("run").arg(self.file);
        command.args(["--engine", self.engine, "--arch", self.arch, "--cc", "clang-19", "--format", "json"]);
        measure(command.arg(format!("--cflags={}", self.cflags)))
    }

    fn executions(self) -> u64 {
        let output = self.cold(1, |command| command.output().expect("litmus starts"));
        let json: serde_json::Value = serde_json::from_slice(&output.stdout).expect("JSON");
        json["results"][0]["engines"][0]["executions"].as_u64().expect("a count of executions")
    }
}

/// Its seconds, and its complete executions.
fn genmc(program: &Path, model: &str, file: &Path, cflags: &str) -> (f64, u64) {
    let mut command = on_cores(1, program);
    command.args([model, "-disable-estimation", "--", cflags]).arg(file);
    let start = std::time::Instant::now();
    let output = command.output().expect("GenMC starts");
    let seconds = start.elapsed().as_secs_f64();
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    let text = String::from_utf8_lossy(&output.stdout);
    let count =
        text.split("complete executions explored:").nth(1).and_then(|it| it.split_whitespace().next());
    (seconds, count.and_then(|count| count.parse().ok()).expect("GenMC's count of executions"))
}

fn main() {
    let folder = corpus("programs");
    beside_genmc(&folder);
    println!("\n| Program | Engine | One core | Two cores | Speed-up |");
    for (name, cflags, engine) in [
        ("ticket_lock.c", "-DN=9", "compiled"),
        ("mcs_lock.c", "-DN=6", "c11"),
        ("chase_lev.c", "-DN=7", "compiled"),
    ] {
        let check = Check { file: &folder.join(name), cflags, engine, arch: "riscv64" };
        // Alternated, so that a slow spell of the machine falls on both.
        let mut pairs = [(); PAIRS].map(|()| [1, 2].map(|cores| check.cold(cores, seconds)));
        pairs.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
        let [one, two] = pairs[PAIRS / 2];
        println!("| `{name} {cflags}` | `{engine}` | {one:.1} s | {two:.1} s | {:.2} |", one / two);
    }
}

fn beside_genmc(folder: &Path) {
    let sizes = std::fs::read(folder.join("scale.json")).expect("the corpus is readable");
    let sizes: BTreeMap<String, Sizes> = serde_json::from_slice(&sizes).expect("scale.json is valid");
    let (program, mut ratios) = (peer("genmc"), Vec::new());
    println!("| Program | GenMC | Time | Executions | litmus | Time | Executions | MiB | Ratio |");
    for (name, Sizes { rc11, imm }) in &sizes {
        let file = &folder.join(name);
        for (model, Size { cflags }, engine, arches) in
            [("-rc11", rc11, "c11", &["x86_64"][..]), ("-imm", imm, "compiled", &["riscv64", "aarch64-lse"])]
        {
            let (theirs, count) = program.as_ref().map_or((f64::NAN, 0), |it| genmc(it, model, file, cflags));
            for arch in arches {
                let check = Check { file, cflags, engine, arch };
                let (ours, peak) =
                    (median(RUNS, || check.cold(1, seconds)), check.cold(1, |it| peak_mib(it)));
                let (label, executions) = (if engine == "c11" { engine } else { arch }, check.executions());
                print!("| `{name} {cflags}` | `{model}` | {theirs:.1} s | {count} ");
                println!("| `{label}` | {ours:.2} s | {executions} | {peak:.0} | {:.1} |", theirs / ours);
                ratios.push(theirs / ours);
            }
        }
    }
    ratios.sort_by(f64::total_cmp);
    println!("The median ratio is {:.1}, and the least {:.1}.", ratios[ratios.len() / 2], ratios[0]);
}
