//! Weak outcomes a second, beside litmus7 (if it is on PATH), and memory over a longer run.
//!
//! `cargo bench --bench hardware`, on an x86-64 machine with nothing else to do. It takes two minutes.
//! litmus runs with its default settings. litmus7 first tries each of its settings, then tries the best
//! few again, and the winner is measured; so are the settings that the corpus names.
//! Neither side's time includes compiling.

pub mod common;

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;

use itertools::{Itertools, iproduct};

const REPEATS: usize = 5;
const FINALISTS: usize = 4;

struct Shape {
    name: &'static str,
    herd: &'static str,
    /// The settings that the corpus found best for litmus7: how to build it, and how to run it.
    corpus: [&'static str; 2],
}

const SHAPES: [Shape; 2] = [
    Shape {
        name: "store-buffering-unfenced",
        herd: "X86_64 T\n{ uint32_t x; uint32_t y; }\n P0 | P1 ;\n movl $1,(x) | movl $1,(y) ;\n \
               movl (y),%eax | movl (x),%eax ;\nexists (0:rax=0 /\\ 1:rax=0)\n",
        corpus: ["-barrier timebase -mem direct -affinity incr1", "-st 1"],
    },
    Shape {
        name: "r-unfenced",
        herd: "X86_64 T\n{ uint32_t x; uint32_t y; }\n P0 | P1 ;\n movl $1,(x) | movl $2,(y) ;\n \
               movl $1,(y) | movl (x),%eax ;\nexists (y=2 /\\ 1:rax=0)\n",
        corpus: ["-barrier none -mem direct -affinity incr1", "-st 31"],
    },
];

fn main() {
    let scratch = tempfile::tempdir().expect("a scratch directory");
    let has_peer = cfg!(target_arch = "x86_64") && common::peer("litmus7").is_some();
    for shape in &SHAPES {
        let peers = [best_of_litmus7, litmus7_as_in_the_corpus].into_iter().filter(|_| has_peer);
        let peers = peers.map(|settings| settings(shape, scratch.path())).collect_vec();
        let round = |_| (litmus(shape.name), peers.iter().map(Litmus7::rate).collect_vec());
        let (ours, theirs): (Vec<_>, Vec<_>) = (0..REPEATS).map(round).unzip();
        println!("{}, weak outcomes a second (median, then least and most, of {REPEATS})", shape.name);
        println!("  litmus   {}", spread(&ours));
        for (index, peer) in peers.iter().enumerate() {
            let rates = theirs.iter().map(|round| round[index]).collect_vec();
            println!("  litmus7  {}  {} {}", spread(&rates), peer.built_with, peer.arguments);
            println!("  ratio    {:.1}", median(&ours) / median(&rates));
        }
    }
    litmus("store-buffering");
    for tenths in [3, 30] {
        let (program, whole) = peak_memory(tenths, scratch.path());
        println!(
            "peak memory over {tenths}00 ms: {program:.1} MiB for the program, {whole:.1} MiB for all of litmus"
        );
    }
}

fn output(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn ours(arguments: &str) -> Command {
    let mut command = common::on_cores(2, common::litmus());
    command.args(arguments.split(' '));
    command
}

/// The seconds are those of the whole runs, with starting each process and counting.
fn litmus(test: &str) -> f64 {
    let json = output(&mut ours(&format!("run {test} --no-config --engine hardware --format json")));
    let json: serde_json::Value = serde_json::from_str(&json).expect("JSON");
    let engine = &json["results"][0]["engines"][0];
    let outcomes = engine["outcomes"].as_array().expect("outcomes").iter();
    let weak =
        outcomes.filter(|outcome| outcome["allowed"] == true).filter_map(|outcome| outcome["count"].as_f64());
    weak.sum::<f64>() / engine["seconds"].as_f64().expect("seconds")
}

struct Litmus7 {
    executable: PathBuf,
    built_with: String,
    arguments: String,
}

impl Litmus7 {
    fn rate(&self) -> f64 {
        let started = Instant::now();
        let log = output(common::on_cores(2, &self.executable).args(self.arguments.split(' ')));
        let seconds = started.elapsed().as_secs_f64();
        let observation = log.lines().find(|line| line.starts_with("Observation")).expect("an observation");
        observation.split(' ').nth(3).and_then(|count| count.parse::<f64>().ok()).expect("a count") / seconds
    }
}

fn litmus7_as_in_the_corpus(shape: &Shape, scratch: &Path) -> Litmus7 {
    let [built_with, arguments] = shape.corpus.map(str::to_owned);
    Litmus7 {
        executable: build_litmus7(shape, &built_with, &scratch.join(shape.name)),
        built_with,
        arguments,
    }
}

fn best_of_litmus7(shape: &Shape, scratch: &Path) -> Litmus7 {
    let builds =
        iproduct!(["none", "user", "userfence", "timebase"], ["direct", "indirect"], ["random", "no"]);
    let mut settings = Vec::new();
    for (barrier, memory, preload) in builds {
        let built_with = format!("-barrier {barrier} -mem {memory} -preload {preload} -affinity incr1");
        let directory = scratch.join(format!("{}{built_with}", shape.name).replace(' ', ""));
        let executable = build_litmus7(shape, &built_with, &directory);
        let total = if barrier == "none" { 1_000_000 } else { 100_000 };
        settings.extend(iproduct!([1, 7, 31, 133], [5_000, 100_000]).map(|(stride, size)| Litmus7 {
            executable: executable.clone(),
            built_with: built_with.clone(),
            arguments: format!("-st {stride} -s {size} -r {}", total / size),
        }));
    }
    let best = |settings: Vec<Litmus7>, repeats: usize, keep: usize| {
        let rated = settings.into_iter().map(|peer| (common::median(repeats, || peer.rate()), peer));
        rated.sorted_by(|a, b| b.0.total_cmp(&a.0)).take(keep).map(|(_, peer)| peer).collect_vec()
    };
    best(best(settings, 1, FINALISTS), REPEATS, 1).remove(0)
}

fn build_litmus7(shape: &Shape, options: &str, directory: &Path) -> PathBuf {
    std::fs::create_dir(directory).expect("a directory");
    std::fs::write(directory.join("T.litmus"), shape.herd).expect("a test file");
    let fixed = ["-avail", "2", "-stride", "1", "-o", ".", "T.litmus"];
    output(Command::new("litmus7").args(options.split(' ')).args(fixed).current_dir(directory));
    output(Command::new("sh").arg("comp.sh").current_dir(directory));
    directory.join("T.exe")
}

/// The peak memory in MiB of the test's program, and of the whole command.
fn peak_memory(tenths: u32, scratch: &Path) -> (f64, f64) {
    let mut command =
        ours(&format!("run store-buffering --no-config --engine hardware --runs 2 --time {tenths}00ms"));
    let whole = common::peak_mib(&command);
    output(command.args(["--runner", "time --format %M --output peak"]).current_dir(scratch));
    let kib = std::fs::read_to_string(scratch.join("peak")).expect("the report of `time`");
    (kib.trim().parse::<f64>().expect("a size in KiB") / 1024.0, whole)
}

fn median(rates: &[f64]) -> f64 {
    rates.iter().copied().sorted_by(f64::total_cmp).nth(rates.len() / 2).expect("a rate")
}

fn spread(rates: &[f64]) -> String {
    let (least, most) = rates.iter().minmax().into_option().expect("a rate");
    format!("{:>10.0}  {least:>10.0} {most:>10.0}", median(rates))
}
