//! Results, a saved failure and a project, as the release wrote them.

use std::path::Path;

use itertools::Itertools;
use serde_json::Value;

use crate::common::{self, Scratch};
use crate::{copy_of, read};

const FAILURE: &str = "saved/handoff.stdatomic-relaxed-read.riscv64.ba484837.json";

/// Each result's verdict, and what each engine found for it.
fn findings(saved: &Value) -> Vec<String> {
    let of_result = |result: &Value| {
        let engines = result["engines"].as_array().unwrap().iter().map(|engine| {
            let failures = engine["failures"].as_array().into_iter().flatten();
            let failures =
                failures.map(|failure| format!("{} {}", failure["message"], failure["explanation"]["full"]));
            format!(
                "{} {} {} {}",
                engine["engine"],
                engine["status"],
                engine["outcomes"],
                failures.format(" ")
            )
        });
        let row = ["test", "backend", "arch", "verdict", "known"].map(|field| &result[field]);
        format!("{}: {}", row.iter().format(" "), engines.format(", "))
    };
    saved["results"].as_array().unwrap().iter().map(of_result).sorted().collect()
}

#[test]
fn results_keep_their_findings_and_their_exit_code() {
    let scratch = copy_of("");
    for (file, code) in [("results.json", 1), ("hardware.json", 0)] {
        let saved = findings(&read(file));
        assert_eq!(findings(&scratch.run(&format!("report {file} -f json")).exits(0).json()), saved);
        assert_eq!(findings(&scratch.run(&format!("merge {file} -f json")).exits(code).json()), saved);
    }
    scratch.run("merge hardware.json --strict").exits(1);
    scratch.run("merge results.json hardware.json").exits(1).prints("48,743 of 129,695 iterations");
}

#[test]
fn results_show_in_every_format() {
    let scratch = copy_of("");
    for format in ["human", "json", "junit", "markdown", "github", "html", "herd"] {
        scratch.run(&format!("report results.json hardware.json -f {format}")).exits(0).prints("handoff");
    }
    scratch.run("report results.json -f html").exits(0).prints("data:image/svg+xml,%3Csvg");
}

#[test]
fn a_benchmark_shows_and_prices_a_fix() {
    let scratch = copy_of("");
    scratch.run("report bench.json").exits(0).prints("0.295 ± 0.014").prints("3 slower");
    scratch.run("report bench.json -f html").exits(0).prints("write_u32");
    scratch
        .run("fix handoff -b stdatomic-relaxed-read --change test -a x86_64 --costs bench.json")
        .exits(0)
        .prints(" ns)");
}

#[test]
fn a_saved_failure_replays() {
    copy_of("")
        .run(&format!("repro {FAILURE}"))
        .exits(1)
        .prints("the saved execution: forbidden outcome a.seen=0, b.seen=0")
        .prints("consistent under RVWMO");
}

/// Runs the project's own gate script, and returns its exit code and its results.
fn gate(project: &Scratch, arguments: &[&str]) -> (Option<i32>, Vec<Value>) {
    let binaries = Path::new(common::LITMUS).parent().unwrap().display();
    let path = format!("{binaries}:{}", std::env::var("PATH").unwrap());
    let mut command = project.command("sh");
    command.arg(".litmus/gate").args(arguments).env("PATH", path).env("GITHUB_STEP_SUMMARY", "job.md");
    let output = command.output().unwrap();
    eprintln!("{}", String::from_utf8_lossy(&output.stderr));
    for report in ["junit.xml", "summary.md", "report.html"] {
        assert!(!project.read(&format!("litmus-results/{report}")).is_empty(), "{report}");
    }
    let saved: Value = serde_json::from_str(&project.read("litmus-results/results.json")).unwrap();
    (output.status.code(), saved["results"].as_array().unwrap().clone())
}

#[test]
fn a_project_passes_its_gate_until_its_backend_is_weakened() {
    let project = copy_of("project");
    let (code, results) = gate(&project, &["models"]);
    assert_eq!(code, Some(0));
    assert!(results.iter().all(|result| result["verdict"] == "ok"));
    assert_eq!(results.iter().filter(|result| result["test"] == "publish").count(), 4);
    assert!(results.len() > 4 * 131, "the suite is left out");

    let backend = project.read("litmus/backend.yaml");
    project.write("litmus/backend.yaml", backend.replace("v, release)", "v, relaxed)"));
    let (code, results) = gate(&project, &["models", "litmus/tests"]);
    assert_eq!(code, Some(1));
    assert!(results.iter().any(|result| result["arch"] == "riscv64" && result["verdict"] == "broken"));
}

#[test]
fn a_projects_hardware_job_passes() {
    if common::missing(&["gcc", "objdump"]) {
        return;
    }
    let (code, results) = gate(&copy_of("project"), &["hardware", "--runs=2", "litmus/tests"]);
    assert_eq!(code, Some(0));
    assert!(results[0]["engines"].as_array().unwrap().iter().any(|engine| engine["engine"] == "hardware"));
}
