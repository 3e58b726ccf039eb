//! The `simulate` engine, as a user meets it: named, in a default run, in reports and in shards.

use serde_json::Value;

use crate::common::{Ran, Scratch};
use crate::{RISCV_GCC, project, results, verdicts};

const BROKEN: &str = "rows.c -a riscv64 --cflags '-O2 -DROWS=3 -DBROKEN' -e simulate --seed 1";
const CORRECT: &str = "rows.c -a riscv64 --cflags '-O2 -DROWS=3' --seed 1 --runs 30";

fn simulated(ran: &Ran) -> Value {
    let engines = results(ran)[0]["engines"].as_array().unwrap().clone();
    engines.into_iter().find(|engine| engine["engine"] == "simulate").unwrap()
}

/// Runs the command on the last `replay` line.
fn replay(scratch: &Scratch, ran: &Ran) -> Ran {
    let mut commands = ran.stdout.lines().filter_map(|line| line.trim().strip_prefix("replay"));
    scratch.run(commands.next_back().unwrap().trim().strip_prefix("litmus ").unwrap())
}

#[test]
fn a_failure_is_counted_labelled_and_replayed() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    let formats = ["json", "html", "junit", "markdown", "github"];
    let files = formats.map(|it| format!("-f {it}={it}.out")).join(" ");
    let ran = scratch.run(&format!("run {BROKEN} --runs 50 --save-failures saved {files}")).exits(1);
    let reread = scratch.run("report json.out -f json");
    let found = simulated(&reread);
    let broken = found["broken_runs"].as_u64().unwrap();
    assert!(found["runs"] == 50 && (1..50).contains(&broken) && found["iterations"].is_null(), "{found}");

    let texts = formats[1..].iter().map(|format| scratch.read(&format!("{format}.out")));
    for text in texts.chain([ran.stdout.clone()]) {
        assert!(
            text.contains(&format!("{broken}/50 broken, simulated")) && text.contains(" of 3 rows"),
            "{text}"
        );
    }
    assert!(!scratch.read("html.out").contains("<2>") && !scratch.read("junit.out").contains("<2>"));
    let again = replay(&scratch, &ran).exits(1).prints("1/1 broken, simulated");
    again.prints(found["failures"][0]["message"].as_str().unwrap());
    let saved = std::fs::read_dir(scratch.path().join("saved")).unwrap().next().unwrap().unwrap().path();
    scratch.run(&format!("repro '{}' --runs 1", saved.display())).exits(1).prints("1/1 broken, simulated");
}

#[test]
fn clean_runs_are_no_proof_and_no_hardware() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    scratch.write("litmus.yaml", "engine: simulate\n");
    scratch
        .run(&format!("run {CORRECT}"))
        .exits(0)
        .prints("0/30 broken, simulated  unseen")
        .prints("load buffering is not simulated");
    scratch
        .run(&format!("run {CORRECT} --require-hardware"))
        .exits(4)
        .complains("did not run on a real riscv64 machine");
    for format in ["json", "html", "junit", "markdown"] {
        scratch.run(&format!("run {CORRECT} -f {format}")).exits(0).prints("load buffering is not simulated");
    }
    scratch.run(&format!("run {CORRECT} -f herd")).exits(0).prints("Flag simulated");
    assert!(!scratch.run(&format!("run {CORRECT} -e compiled,simulate -f herd")).stdout.contains("Flag"));
    let both = scratch.run(&format!("run {CORRECT} -e compiled,simulate --time 1h -f json")).exits(0);
    assert_eq!(verdicts(&both), ["rows riscv64 ok: compiled ok, simulate ok"]);
    assert_eq!(simulated(&both)["runs"], 30);
}

#[test]
fn shards_make_the_same_runs_as_one_command() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    for runs in [50, 2] {
        let whole = scratch.run(&format!("run {BROKEN} --runs {runs} -f json"));
        scratch.write("whole.json", &whole.stdout);
        for index in 1..=3 {
            scratch.run(&format!("run {BROKEN} --runs {runs} --shard {index}/3 -f json={index}.json"));
        }
        for files in ["3.json 1.json 2.json", "1.json 2.json 3.json whole.json"] {
            let merged = scratch.run(&format!("merge {files} -f json")).exits(whole.code.unwrap());
            for field in ["status", "runs", "broken_runs", "last_lines", "failures", "notes"] {
                assert_eq!(simulated(&merged)[field], simulated(&whole)[field], "{field} of {files}");
            }
        }
    }
}

#[test]
fn it_joins_a_default_run_only_where_the_search_does_not_finish() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    let run = |flags: &str| {
        scratch.run(&format!(
            "run rows.c -a riscv64 --cflags '-O2 {flags}' --unroll 2 --seed 1 --runs 50 -f json"
        ))
    };
    assert_eq!(
        verdicts(&run("-DROWS=3").exits(0)),
        ["rows riscv64 ok: c11 ok, compiled ok, hardware skipped"]
    );
    for (flags, code, verdict, status) in
        [("-DROWS=40", 3, "inconclusive", "ok"), ("-DROWS=40 -DBROKEN", 1, "broken", "broken")]
    {
        let expected = format!(
            "rows riscv64 {verdict}: c11 inconclusive, compiled inconclusive, simulate {status}, hardware skipped"
        );
        assert_eq!(verdicts(&run(flags).exits(code)), [expected]);
    }
}

#[test]
fn a_test_of_the_suite_is_simulated_as_its_compiler_built_it() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    let run = |backend: &str| {
        scratch.run(&format!(
            "run message-passing lost-tuple -a riscv64 -b {backend} -e simulate --seed 1 --runs 500 --strict"
        ))
    };
    run("stdatomic").exits(0).prints("0/500 broken, simulated").prints("2 unseen");
    let ran = run("stdatomic-relaxed-read").exits(1).prints("/500 broken, simulated");
    replay(&scratch, &ran).prints("1/1 broken, simulated");
}

#[test]
fn a_test_that_never_ends_is_given_up() {
    let Some(scratch) = project(&[RISCV_GCC]) else { return };
    let threads =
        "{a: 'while (!read(done)) { fetch_add(x, 1) }', b: 'while (!read(done)) { fetch_add(x, 1) }'}";
    let shared = "{x: atomic u32, done: atomic u32}";
    scratch.write("t.yaml", format!("name: t\nshared: {shared}\nthreads: {threads}\nforbid: done == 0\n"));
    let ran = scratch.run("run t.yaml -a riscv64 -e simulate --seed 1 --runs 1 -f json").exits(3);
    assert!(simulated(&ran)["reason"].as_str().unwrap().contains("more than 1,048,576 shared accesses"));
}
