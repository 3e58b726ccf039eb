//! Checks `litmus bench` itself on this machine, and exits with 1 if a target is missed.
//!
//! `cargo bench --bench costs [-- NAME...]` runs `write`, `acquire`, `default` and `itself`.
//! `itself-full` is `itself` with the default sample time, and takes about ten minutes on two cores.
//! `LITMUS` names another binary.

pub mod common;

use std::process::{Command, ExitCode};
use std::time::Instant;

use serde_json::Value;

const COMPARISONS: usize = 20;
const FALSE_ALARMS_ALLOWED: usize = 3;

fn bench(arguments: &str) -> Value {
    let output = Command::new(common::litmus())
        .args(["bench", "--format", "json"])
        .args(arguments.split(' '))
        .output();
    let output = output.expect("litmus starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).expect("litmus prints JSON")
}

fn cells(report: &Value) -> &[Value] {
    report["cells"].as_array().expect("a report has cells")
}

/// Whether the second backend is slower in every cell.
fn slower(arguments: &str) -> bool {
    println!("litmus bench {arguments}");
    let report = bench(arguments);
    let number = |value: &Value| value.as_f64().expect("a number");
    for cell in cells(&report) {
        let (base, other) = (&cell["costs"][0], &cell["costs"][1]);
        let ratio = &other["comparison"]["ratio"];
        println!(
            "  {}, threads {}: {:.2} ns and {:.2} ns, ratio {:.1} [{:.1}, {:.1}], corrected p {:.1e}",
            cell["sharing"].as_str().expect("a sharing"),
            cell["threads"],
            number(&base["median"]),
            number(&other["median"]),
            number(&ratio["estimate"]),
            number(&ratio["low"]),
            number(&ratio["high"]),
            number(&other["comparison"]["corrected_p"]),
        );
    }
    cells(&report).iter().all(|cell| cell["costs"][1]["comparison"]["difference"] == "slower")
}

fn default_comparison() -> bool {
    let start = Instant::now();
    let report = bench("traditional stdatomic");
    let seconds = start.elapsed().as_secs_f64();
    println!(
        "litmus bench traditional stdatomic\n  {} cells in {seconds:.1} s (target: 60)",
        cells(&report).len()
    );
    seconds < 60.0
}

/// Whole comparisons of a backend with itself, in which every difference is a false alarm.
fn itself(options: &str) -> bool {
    let arguments = format!("stdatomic stdatomic {options}");
    println!("litmus bench {arguments}, {COMPARISONS} times");
    let mut alarms = 0;
    for number in 1..=COMPARISONS {
        let report = bench(&arguments);
        let comparisons = || cells(&report).iter().map(|cell| &cell["costs"][1]["comparison"]);
        let different = comparisons().filter(|comparison| comparison["difference"] != "none").count();
        let least =
            comparisons().filter_map(|comparison| comparison["corrected_p"].as_f64()).fold(1.0, f64::min);
        println!(
            "  {number:2}: {different} of {} cells differ, least corrected p {least:.3}",
            comparisons().count()
        );
        alarms += usize::from(different > 0);
    }
    println!("  a difference in {alarms} of {COMPARISONS} (target: at most {FALSE_ALARMS_ALLOWED})");
    alarms <= FALSE_ALARMS_ALLOWED
}

fn main() -> ExitCode {
    let mut names: Vec<String> = std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect();
    if names.is_empty() {
        names = ["write", "acquire", "default", "itself"].map(String::from).into();
    }
    let mut exit = ExitCode::SUCCESS;
    for name in names {
        let met = match name.as_str() {
            "write" => slower("stdatomic stdatomic-seq-cst --op write --width 32"),
            "acquire" => slower("acquire-mov acquire-cmpxchg --op read_acquire --width 32"),
            "default" => default_comparison(),
            "itself" => itself("--no-verdicts --sample-time 1ms"),
            "itself-full" => itself("--no-verdicts"),
            _ => panic!("there is no check called `{name}`"),
        };
        if !met {
            println!("  MISSED");
            exit = ExitCode::FAILURE;
        }
    }
    exit
}
