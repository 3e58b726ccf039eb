//! Verdicts, exit codes, and which engines run.

use serde_json::json;

use crate::common::missing;
use crate::samples::{FENCED, HERD, each, engine, with_samples};

#[test]
fn json_has_the_fixed_fields_and_every_outcome() {
    let ran = with_samples().run("run unfenced.yaml --backend stdatomic --arch rv64 --format json").exits(1);
    let json = ran.json();
    assert_eq!(json["schema"], 1);
    let fields =
        ["test", "backend", "arch", "verdict", "known", "observed"].map(|key| &json["results"][0][key]);
    let observed = ["consumer.seen", "consumer.value"];
    assert_eq!(json!(fields), json!(["unfenced", "stdatomic", "riscv64", "broken", false, observed]));
    let outcome = |seen, value, forbidden| json!({"values": {"consumer.seen": seen, "consumer.value": value}, "forbidden": forbidden, "count": 1});
    let all = [outcome(0, 0, false), outcome(0, 42, false), outcome(1, 0, true), outcome(1, 42, false)];
    assert_eq!(engine(&ran, "isa")["outcomes"], json!(all));
    let statuses =
        ["c11", "isa", "loom", "shuttle", "compiled"].map(|name| engine(&ran, name)["status"].clone());
    assert_eq!(json!(statuses), json!(["broken", "broken", "broken", "ok", "skipped"]));
}

#[test]
fn each_verdict_has_its_exit_code() {
    let scratch = with_samples();
    for (arguments, verdict, code) in [
        ("fenced.yaml -e c11,isa -a riscv64", "ok", 0),
        ("unfenced.yaml -e c11,isa -a aarch64-outline", "broken", 1),
        ("unfenced.yaml -e c11,isa -a x86_64", "fragile", 0),
        ("unfenced.yaml -e c11,isa -a x86_64 --deny fragile", "fragile", 1),
        ("unfenced.yaml -e c11 -a x86_64", "broken", 1),
        ("unfenced.yaml -e loom -a x86_64", "broken", 1),
        ("unfenced.yaml -e shuttle -a riscv64", "unseen", 0),
        ("long-loop.yaml -e c11,isa -a riscv64", "inconclusive", 3),
        ("long-loop.yaml -e c11,isa -a riscv64 --unroll 30", "ok", 0),
        ("long-loop.yaml -e shuttle -a riscv64", "unseen", 0),
    ] {
        let ran = scratch.run(&format!("run {arguments} -f json")).exits(code);
        assert_eq!(each(&ran, "verdict"), [verdict], "{arguments}");
    }
}

#[test]
fn of_several_exit_codes_two_wins_then_one_then_four_then_three() {
    let scratch = with_samples();
    let run = |more: &str| scratch.run(&format!("run -e isa -a riscv64 long-loop.yaml {more}"));
    run("").exits(3).prints("raise --unroll");
    run("--cc no-such-compiler").exits(4).complains("no-such-compiler");
    run("--cc no-such-compiler unfenced.yaml").exits(1);
    run("--cc no-such-compiler unfenced.yaml absent.yaml").exits(2);
}

#[test]
fn a_loom_finding_counts_only_when_rc11_confirms_it() {
    let scratch = with_samples();
    scratch.write(
        "sc.yaml",
        "name: sc\nshared: {x: atomic u32, y: atomic u32}\nthreads:\n  a: write(x, 1); r = read(y);\n  \
         b: write(y, 1); r = read(x);\nforbid: a.r == 0 && b.r == 0\n",
    );
    let run = "run sc.yaml -b stdatomic-seq-cst -e loom -a riscv64";
    scratch.run(run).exits(0).prints("false alarm").prints("1 unseen");
}

#[test]
fn a_shuttle_failure_replays_from_the_printed_command() {
    let scratch = with_samples();
    let first = scratch.run("run always.yaml -e shuttle -a riscv64").exits(1);
    let command =
        first.stdout.lines().find_map(|line| line.split_once("replay").map(|(_, rest)| rest.trim())).unwrap();
    let arguments = command.strip_prefix("litmus ").unwrap();
    scratch.run(arguments).exits(1).prints("step by step");
    scratch.run(&format!("{arguments} fenced.yaml")).exits(2).complains("one test");
}

#[test]
fn a_pass_says_what_it_rests_on() {
    let scratch = with_samples();
    scratch.run("run fenced.yaml -e c11 -a riscv64").exits(0).prints("C11 only");
    scratch.write(
        "dependent.yaml",
        "name: dependent\nshared:\n  slot: atomic u32[2]\n  index: atomic u32\nthreads:\n  \
         a: write(slot[1], 7); write_release(index, 1);\n  b: i = read(index); v = read(slot[i]);\n\
         forbid: b.i == 1 && b.v != 7\n",
    );
    scratch
        .run("run dependent.yaml -b traditional -e isa -a riscv64")
        .exits(0)
        .prints("rests on a dependency");
}

#[test]
fn an_engine_that_did_not_run_says_how_to_get_it_and_is_an_error_if_named() {
    let scratch = with_samples();
    let foreign = if cfg!(target_arch = "riscv64") { "aarch64" } else { "riscv64" };
    let run = |more: &str| scratch.run(&format!("run fenced.yaml -a {foreign} {more}"));
    run("").exits(0).prints("--engine compiled").prints("--host");
    run("-e hardware").exits(4).complains("--emulate");
    run("--require-hardware").exits(4).complains("--require-hardware");
    run("-b postgres -e isa").exits(2).complains("wraps a header");
}

#[test]
fn hardware_counts_broken_runs() {
    if missing(&["cc"]) {
        return;
    }
    let run = "run always.yaml -e hardware --runs 2 --iterations 10 --seed 7 -o saved.json";
    let scratch = with_samples();
    scratch.run(run).exits(1).prints("2/2 broken").prints("--seed 7");
    let saved = engine(&scratch.run("report saved.json -f json"), "hardware");
    assert_eq!(json!(["runs", "broken_runs", "iterations"].map(|key| &saved[key])), json!([2, 2, 20]));
    assert!(saved["seconds"].is_number() && saved["emulated"].is_boolean());
}

#[test]
fn compilers_and_flags_make_a_matrix() {
    if missing(&["riscv64-linux-gnu-gcc", "riscv64-linux-gnu-objdump"]) {
        return;
    }
    let run = "run fenced.yaml unfenced.yaml -a riscv64 -e isa --cc gcc --cflags -O0 --cflags -O2";
    let ran = with_samples().run(run).exits(1);
    let lines: Vec<Vec<&str>> = ran.stdout.lines().map(|line| line.split_whitespace().collect()).collect();
    assert!(lines[0].contains(&"-O0") && lines[0].contains(&"-O2"), "{}", ran.stdout);
    assert_eq!(lines[1], ["fenced", "ok", "ok", "ok", "ok"]);
    assert_eq!(lines[2], ["unfenced", "broken", "broken", "broken", "broken"]);
}

#[test]
fn a_herd_condition_is_a_question() {
    let scratch = with_samples();
    scratch.write("SB.litmus", HERD);
    let log = scratch.run("run SB.litmus -a all -f herd").exits(0).prints("Observation SB Sometimes 1 3");
    assert_eq!(log.stdout.matches("Test SB").count(), 1);
    scratch.run("run SB.litmus").exits(0).prints("Ok, Sometimes");
    scratch.run("run SB.litmus -e loom").exits(4).complains("every test was skipped");
}

#[test]
fn a_saved_failure_replays() {
    let scratch = with_samples();
    scratch.run("run fenced.yaml unfenced.yaml -e isa -a x86_64,riscv64 --save-failures saved").exits(1);
    let files: Vec<_> =
        std::fs::read_dir(scratch.path().join("saved")).unwrap().map(|file| file.unwrap().path()).collect();
    assert_eq!(files.len(), 1);
    scratch.litmus().arg("repro").arg(&files[0]).assert().code(1);
}

#[test]
fn results_do_not_depend_on_the_number_of_jobs() {
    let scratch = with_samples();
    let run = |jobs| {
        scratch.run(&format!("run . -e c11,isa -a all -b traditional,stdatomic -f json -j {jobs}")).stdout
    };
    assert!(run(1) == run(3));
}

#[test]
fn the_compiler_is_named_as_the_cause_and_the_printed_command_explains_it() {
    if missing(&["riscv64-linux-gnu-gcc-12", "riscv64-linux-gnu-objdump"]) {
        return;
    }
    let scratch = with_samples();
    let release = "atomic_compare_exchange(ready, zero, 1, release, relaxed)";
    scratch.write("cas.yaml", FENCED.replace("write_release(ready, 1)", release));
    let run = "run cas.yaml -a riscv64 -e isa --cc riscv64-linux-gnu-gcc-12 --cflags '-O1 -DUNUSED=1'";
    let ran = scratch.run(run).exits(1).prints("the compiler is the cause");
    let command = ran.stdout.lines().find_map(|line| line.split_once("  litmus explain")).unwrap().1;
    scratch.run(&format!("explain {command}")).exits(1).prints("sc.w");
}
