use serde_json::Value;

use crate::common::{Scratch, repository};
use crate::{items, text};

fn changes(fix: &Value) -> Vec<String> {
    items(&fix["changes"])
        .iter()
        .map(|change| format!("{}: {}", text(&change["place"]), text(&change["what"])))
        .collect()
}

#[test]
fn it_writes_a_backend_that_passes_and_keeps_what_it_is_told_to() {
    let scratch = Scratch::new();
    let ran = scratch
        .run("fix handoff --keep read=relaxed --arch riscv64 --out out/mine.yaml --format json")
        .exits(0);
    let expected = ["read: relaxed load", "compare_exchange: relaxed operation; seq_cst fence"];
    assert_eq!(changes(&ran.json()["repairs"][0]["fixes"][0]), expected);
    scratch
        .run("run handoff --backend out/mine.yaml --arch all --engine c11,isa --deny fragile --strict")
        .exits(0)
        .prints("mine");
}

#[test]
fn it_lists_every_minimal_answer_when_asked_for_enough() {
    let ran = Scratch::new().run(
        "fix --change backend handoff --backend traditional --arch aarch64 --alternatives 99 --format json",
    );
    let repair = &ran.exits(0).json()["repairs"][0];
    let mut answers: Vec<String> =
        items(&repair["fixes"]).iter().map(|fix| changes(fix).join(" + ")).collect();
    assert_eq!(
        answers.remove(0),
        "read: seq_cst load + compare_exchange: seq_cst operation (relaxed on failure)"
    );
    answers.sort();
    let by_fence = [
        "compare_exchange: relaxed operation; seq_cst fence",
        "read: seq_cst fence; relaxed load + compare_exchange: relaxed operation",
    ];
    assert_eq!((answers, &repair["all_fixes"]), (by_fence.map(String::from).to_vec(), &Value::Bool(true)));
}

#[test]
fn it_names_the_tests_that_no_backend_passes() {
    let scratch = Scratch::new();
    let ran = scratch
        .run("fix handoff --keep read=relaxed,compare_exchange --arch riscv64 --out mine.yaml")
        .exits(1);
    ran.prints("handoff (RC11)");
    assert!(!scratch.path().join("mine.yaml").exists());
    scratch.run("fix --keep read=release").exits(2).complains("relaxed, acquire, seq_cst");
    scratch.run("fix --timeout 1ms").exits(3).prints("ran out of time");
}

#[test]
fn a_file_is_extended_and_never_overwritten() {
    let scratch = Scratch::new();
    scratch.write("port/own.yaml", "name: own\nextends: stdatomic-relaxed-read\n");
    scratch.run("fix handoff --backend port/own.yaml --out port/own.yaml").exits(2);
    for out in ["port/next.yaml", "elsewhere/next.yaml"] {
        scratch.run(&format!("fix handoff --backend port/own.yaml --keep read --out {out}")).exits(0);
        scratch.run(&format!("run handoff --backend {out} --arch riscv64 --engine isa --strict")).exits(0);
    }
}

#[test]
fn measured_costs_change_the_ranking() {
    if crate::common::missing(&["cc"]) {
        return;
    }
    let scratch = Scratch::new();
    let ran = scratch.run("bench traditional stdatomic --op read,compare_exchange,memory_barrier --width 32 --threads 1 --runs 5 --sample-time 1ms --no-verdicts --format json");
    let mut report = ran.exits(0).json();
    let mut cheapest_when_dear = |dear: &str| {
        for cell in report["cells"].as_array_mut().unwrap() {
            let median = if cell["name"] == dear { 500.0 } else { 1.0 };
            cell["costs"][0]["median"] = 1.0.into();
            cell["costs"][1]["median"] = median.into();
        }
        scratch.write("bench.json", report.to_string());
        let repair =
            scratch.run("fix --change backend handoff --costs bench.json --format json").exits(0).json();
        changes(&repair["repairs"][0]["fixes"][0]).join(" + ")
    };
    assert!(!cheapest_when_dear("memory_barrier").contains("fence"));
    assert!(cheapest_when_dear("read").contains("fence"));
}

#[test]
fn the_shipped_backend_passes_the_suite_with_no_known_failure() {
    Scratch::new()
        .run("run --backend stdatomic-fenced --arch riscv64 --engine c11 --strict --deny fragile")
        .exits(0);
}

#[test]
fn the_shipped_backend_is_what_fix_finds() {
    let scratch = Scratch::new();
    let found = scratch.run("fix --backend stdatomic --keep read=relaxed --format bare").exits(0).stdout;
    let shipped = std::fs::read_to_string(repository("backends/stdatomic-fenced.yaml")).unwrap();
    let ops = |file: &str| file.split_once("\nops:\n").unwrap().1.to_owned();
    assert_eq!(ops(&found), ops(&shipped));
    scratch
        .run("run --backend stdatomic-fenced --arch all --engine c11,isa --strict --deny fragile")
        .exits(0);
}
