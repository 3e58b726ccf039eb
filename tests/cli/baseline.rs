//! `--baseline` and `--only-new`: what changed, and what must still fail the run.

use serde_json::{Value, json};

use crate::common::{self, Ran, Scratch};
use crate::samples::{FENCED, UNFENCED, each, renamed, with_samples};

const RUN: &str = "run fenced.yaml unfenced.yaml -e c11,isa -a riscv64";
const GATE: &str = "--baseline base.json --only-new";

fn with_baseline(run: &str) -> Scratch {
    let scratch = with_samples();
    scratch.run(&format!("{run} -o base.json"));
    scratch
}

fn changes(ran: &Ran) -> Vec<String> {
    let results = ran.json()["results"].as_array().unwrap().clone();
    results.iter().map(|result| result["since"]["change"].as_str().unwrap().to_owned()).collect()
}

fn edit(scratch: &Scratch, from: &str, to: &str, change: impl FnOnce(&mut Value)) {
    let mut saved: Value = serde_json::from_str(&scratch.read(from)).unwrap();
    change(&mut saved);
    scratch.write(to, saved.to_string());
}

#[test]
fn an_old_failure_is_shown_and_passes_only_when_asked() {
    let scratch = with_baseline(RUN);
    scratch
        .run(&format!("{RUN} --baseline base.json"))
        .exits(1)
        .prints("2 results as before, 1 of them failing");
    let ran = scratch.run(&format!("{RUN} {GATE} -o now.json -o now.xml -o now.md -o now.html")).exits(0);
    ran.prints("broken (as before)").prints("1 broken, 0 new failures");
    assert!(!scratch.read("now.xml").contains("<failure") && scratch.read("now.xml").contains("<skipped"));
    assert!(["now.md", "now.html"].iter().all(|file| scratch.read(file).contains("2 results as before")));
    scratch.run("merge now.json").exits(0);
    scratch.run(&format!("{RUN} --only-new")).exits(2).complains("--baseline");
}

#[test]
fn a_failure_is_new_on_another_target_or_engine_or_in_another_text() {
    let scratch = with_baseline(RUN);
    let wider = scratch.run(&format!("{RUN},aarch64 {GATE} -f json")).exits(1);
    assert_eq!(changes(&wider), ["same", "added", "old-failure", "new-failure"]);

    scratch.run("run fenced.yaml unfenced.yaml -e c11 -a riscv64 -o c11.json");
    scratch.run(&format!("{RUN} --baseline c11.json --only-new")).exits(1).prints("broken (new)");

    scratch.write("unfenced.yaml", UNFENCED.replace("!= 42", "!= 41"));
    scratch.run(&format!("{RUN} {GATE}")).exits(1).prints("1 new failure");
    scratch.write("unfenced.yaml", renamed(FENCED, "unfenced"));
    scratch.run(&format!("{RUN} {GATE}")).exits(0).prints("1 ok, was broken (unfenced)");
    scratch.write("fenced.yaml", renamed(UNFENCED, "fenced"));
    scratch.run(&format!("{RUN} {GATE}")).exits(1).prints("1 broken, was ok (fenced)");
}

#[test]
fn a_failure_is_new_with_another_compiler_kind_or_outcome() {
    let scratch = with_baseline(RUN);
    let compiler = |label: &str| json!({"label": label, "cc": "cc", "version": label, "flags": []});
    type Edit<'a> = &'a dyn Fn(&mut Value);
    let edits: [(Edit, i32); 4] = [
        (&|_| (), 0),
        (&|isa| isa["compiler"] = compiler("gcc 13"), 1),
        (&|isa| isa["failures"][0]["kind"] = "hang".into(), 1),
        (&|isa| isa["outcomes"][0]["forbidden"] = true.into(), 1),
    ];
    for (change, code) in edits {
        edit(&scratch, "base.json", "now.json", |saved| change(&mut saved["results"][1]["engines"][1]));
        scratch.run(&format!("merge now.json {GATE}")).exits(code);
    }
}

#[test]
fn a_programs_failure_at_another_assertion_is_new() {
    if common::missing(&["gcc", "objdump"]) {
        return;
    }
    let scratch = Scratch::new();
    let source = "#include <assert.h>\n#include \"q.h\"\nint main(void) {\n  assert(r1 == 1);\n  assert(r2 == 1);\n}\n";
    scratch.write("p.c", source);
    let run = |header: &str, flags: &str| {
        scratch.write("q.h", header);
        scratch.run(&format!("run p.c -e compiled {flags}"))
    };
    run("int r1, r2 = 1;\n", "-o base.json").exits(1);
    run("\nint r1 = 2, r2 = 1;\n", GATE).exits(0);
    run("int r1 = 1, r2;\n", GATE).exits(1).prints("1 new failure");
}

#[test]
fn a_tests_failure_at_another_assertion_is_new() {
    let scratch = Scratch::new();
    let threads = "threads:\n  a: assert(read(x) == 0);\n  b: assert(read_acquire(x) == 0);\n";
    scratch.write("t.yaml", format!("name: t\nshared: {{x: atomic u32}}\n{threads}"));
    let run = |wrong: &str, flags: &str| {
        scratch.write("b.yaml", format!("name: b\nextends: stdatomic\nops:\n  {wrong}\n"));
        scratch.run(&format!("run t.yaml -b b.yaml -e isa -a riscv64 {flags}"))
    };
    run("read(x): return 1", "-o base.json").exits(1);
    run("read(x): return 2", GATE).exits(0);
    run("read_acquire(x): return 1", GATE).exits(1).prints("1 new failure");
}

#[test]
fn a_fragile_baseline_does_not_excuse_a_broken_result() {
    let run = "run unfenced.yaml -a x86_64";
    let scratch = with_baseline(&format!("{run} -e c11,isa"));
    scratch.run(&format!("{run} -e c11,isa --deny fragile {GATE}")).exits(0);
    scratch.run(&format!("{run} -e c11 {GATE}")).exits(1);
}

#[test]
fn what_is_checked_less_than_before_is_no_pass() {
    let scratch = with_baseline(RUN);
    let fewer = "run fenced.yaml -e c11,isa -a riscv64";
    scratch.run(&format!("{fewer} --baseline base.json")).exits(0).prints("1 result (unfenced on riscv64)");
    scratch.run(&format!("{fewer} {GATE} -o r.xml")).exits(3).prints("1 result of the baseline gone");
    assert!(scratch.read("r.xml").contains("<error"));
    scratch.run(&format!("{} {GATE}", RUN.replace("c11,isa", "isa"))).exits(3).prints("2 checked less");

    scratch.write(
        "b.yaml",
        "name: stdatomic\nops:\n  read(x): return volatile_load(x)\n  write(x, v): volatile_store(x, v)\n",
    );
    scratch.run(&format!("{RUN} -b b.yaml {GATE}")).exits(3).prints("1 skipped, was ok (fenced)");

    let long = "run long-loop.yaml -e isa -a riscv64";
    for unroll in [30, 16] {
        scratch.run(&format!("{long} --unroll {unroll} -o base.json"));
        scratch.run(&format!("{long} {GATE}")).exits(3);
    }
}

#[test]
fn an_old_failure_is_no_answer_for_an_engine_that_did_not_finish() {
    let scratch = with_baseline(RUN);
    edit(&scratch, "base.json", "base.json", |saved| {
        saved["results"][1]["engines"][0] =
            json!({"engine": "c11", "status": "inconclusive", "reason": "time"});
    });
    scratch.run(&format!("merge base.json {GATE}")).exits(3);
}

#[test]
fn a_baseline_that_is_unreadable_or_unrelated_is_an_error() {
    let scratch = with_baseline("run always.yaml -e isa -a riscv64");
    let run = "run fenced.yaml -e isa -a riscv64";
    scratch.run(&format!("{run} {GATE} -o kept.json")).exits(2).complains("has none of these tests");
    scratch.run("report kept.json --baseline base.json").exits(2).complains("base.json");
    scratch.run("run always.yaml -e isa -a aarch64 --baseline base.json").exits(2);
    scratch.run(&format!("{run} --baseline absent.json")).exits(2).complains("absent.json");
    scratch.run(&format!("{run} --baseline fenced.yaml")).exits(2).complains("--format json");
    scratch.run(&format!("{run} --baseline base.json -o base.json")).exits(2).complains("an input");
}

#[test]
fn one_backend_is_the_baseline_of_another() {
    let run = "run handoff read-membarrier-before -e isa -a aarch64 --strict";
    let scratch = with_baseline(run);
    let ran = scratch.run(&format!("{run} -b stdatomic-relaxed-read,traditional {GATE} -f json")).exits(1);
    assert_eq!(changes(&ran), ["new-failure", "same", "old-failure", "better"]);
    assert_eq!(ran.json()["baseline"]["backend"], "stdatomic");
    // Beside its own backend, it says nothing of a second one.
    let ran = scratch.run(&format!("{run} -b stdatomic,stdatomic-acquire-read {GATE} -f json")).exits(1);
    assert_eq!(changes(&ran), ["same", "added", "old-failure", "new-failure"]);
}

#[test]
fn a_shard_misses_only_its_own_tests_and_a_merge_compares_again() {
    let run = "run -t classic unfenced.yaml suite -t weak -e isa -a riscv64";
    let scratch = with_baseline(run);
    for shard in 1..=2 {
        scratch.run(&format!("{run} --shard {shard}/2 {GATE} -o {shard}.json")).exits(0);
    }
    scratch.run("merge 1.json 2.json").exits(1);
    scratch.run(&format!("merge 1.json 2.json {GATE}")).exits(0);
    let without =
        |shard| scratch.run(&format!("run -t classic -e isa -a riscv64 --shard {shard}/2 {GATE}")).code;
    assert_eq!([1, 2].map(without).map(Option::unwrap).iter().sum::<i32>(), 3);
}

#[test]
fn released_results_are_a_baseline() {
    let scratch = Scratch::new();
    std::fs::copy(common::repository("tests/released/0.1/results.json"), scratch.path().join("base.json"))
        .unwrap();
    let run = "run handoff message-passing spinlock -b stdatomic-relaxed-read,traditional -a riscv64,x86_64";
    // It had `compiled` too.
    let ran = scratch.run(&format!("{run} -e c11,isa {GATE} -f json")).exits(3);
    assert_eq!(each(&ran, "verdict")[0], "broken");
    assert!(changes(&ran).iter().all(|change| change == "less-checked"));
    scratch
        .run(&format!("merge base.json {GATE}"))
        .exits(0)
        .prints("12 results as before, 2 of them failing");
}
