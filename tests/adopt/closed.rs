//! The gate fails closed: what was not looked at is no pass.

use std::process::Command;

use serde_json::json;

use crate::common::{self, Scratch};
use crate::{exits, job, project, results};

/// Its `ops` are right, and its C is not.
const BROKEN_C: &str = "\
name: mine
extends: traditional
c:
  ops:
    write_release(x, v): __atomic_store_n(x, v, __ATOMIC_RELAXED);
";

const PARTIAL: &str = "\
name: partial
ops:
  read(x): return atomic_load(x, relaxed)
  write(x, v): atomic_store(x, v, relaxed)
";

/// It passes with `PARTIAL`.
const READS: &str = "\
name: reads
shared: {x: atomic u32}
threads:
  a: write(x, 1); r = read(x);
  b: write(x, 2); r = read(x);
forbid: a.r == 2 && b.r == 1
";

const VACUOUS: &str = "\
name: vacuous
shared: {x: atomic u32}
threads:
  a: write(x, 1);
  b: r = read(x);
forbid: b.r == 2
";

const RISCV_GCC: &[&str] = &["riscv64-linux-gnu-gcc"];

fn sh(scratch: &Scratch, script: &str) -> Command {
    job(scratch, &json!(script), &json!({}))
}

/// A new project with one test and one architecture, and beside its gate the one that release 0.1 wrote.
fn small_project(settings: &str) -> Scratch {
    let scratch = project("");
    scratch.write(
        "litmus.yaml",
        format!("tests: litmus/tests\nbackend: litmus/backend.yaml\narch: riscv64\n{settings}"),
    );
    scratch.write(".litmus/gate-0.1", include_str!("../released/0.1/project/.litmus/gate"));
    scratch
}

fn engines(scratch: &Scratch) -> Vec<String> {
    let engines = results(scratch)[0]["engines"].as_array().unwrap().clone();
    engines.iter().map(|engine| engine["engine"].as_str().unwrap().to_owned()).collect()
}

#[track_caller]
fn every_report_says(scratch: &Scratch, text: &str) {
    for report in ["results.json", "junit.xml", "summary.md", "report.html"] {
        let report = scratch.read(&format!("litmus-results/{report}"));
        assert!(report.contains(text), "{report}");
    }
}

#[test]
fn a_backends_own_c_is_compiled_by_default() {
    if common::missing(RISCV_GCC) {
        return;
    }
    let scratch = small_project("");
    scratch.write(
        "litmus/backend.yaml",
        BROKEN_C.replace("__atomic_store_n(x, v, __ATOMIC_RELAXED)", "((volatile {type} *)x)[0] = v"),
    );
    exits(&mut sh(&scratch, "sh .litmus/gate models"), 1);
    assert_eq!(engines(&scratch), ["c11", "isa", "compiled"]);
    scratch.run("run").exits(1).prints("compiled");
    scratch.run("explain litmus/tests/publish.yaml").exits(1);

    scratch.write("litmus/backend.yaml", BROKEN_C.replace("RELAXED", "RELEASE"));
    exits(&mut sh(&scratch, "sh .litmus/gate models"), 0);
    assert_eq!(results(&scratch)[0]["verdict"], "ok");
}

#[test]
fn a_gate_that_was_copied_long_ago_does_not_pass_c_that_it_never_ran() {
    let scratch = small_project("");
    // Its parent has C for x86-64, which is no user's.
    exits(&mut sh(&scratch, "sh .litmus/gate-0.1 models --arch all"), 0);
    scratch.write("litmus/backend.yaml", BROKEN_C);
    assert!(exits(&mut sh(&scratch, "sh .litmus/gate-0.1 models"), 3).contains("--engine compiled"));
    assert_eq!(results(&scratch)[0]["own_c"], json!(["write_release"]));
    every_report_says(&scratch, "no engine ran that C");

    scratch.write("child.yaml", "name: child\nextends: litmus/backend.yaml\n");
    scratch.run("run -e c11,isa -b child.yaml").exits(3);
    scratch.write("reads.yaml", READS);
    scratch.run("run reads.yaml -e c11,isa").exits(0);
    scratch.write("child.yaml", "name: child\nextends: litmus/backend.yaml\nops:\n  write_release(x, v): atomic_store(x, v, release)\n");
    scratch.run("run -e c11,isa -b child.yaml").exits(0);
}

#[test]
fn own_c_is_no_pass_where_there_is_no_compiler() {
    let scratch = small_project("");
    scratch.write("litmus/backend.yaml", BROKEN_C);
    let log = exits(scratch.command(common::LITMUS).args(["run", "--gate=models"]).env("PATH", ""), 3);
    assert!(log.contains("no C compiler for riscv64"), "{log}");
}

#[test]
fn the_models_job_keeps_the_projects_engines_and_compilers() {
    if common::missing(RISCV_GCC) {
        return;
    }
    for (settings, expected) in [
        ("", &["c11", "isa"][..]),
        ("engine: [shuttle, hardware]", &["c11", "isa", "shuttle"]),
        ("cc: gcc", &["c11", "isa", "compiled"]),
    ] {
        let scratch = small_project(settings);
        exits(&mut sh(&scratch, "sh .litmus/gate models"), 0);
        assert_eq!(engines(&scratch), expected);
    }
}

#[test]
fn a_backend_with_every_test_skipped_fails() {
    let scratch = small_project("");
    let log = exits(&mut sh(&scratch, "sh .litmus/gate-0.1 models --backend postgres,traditional"), 4);
    assert!(log.contains("backend `postgres` on riscv64: every test was skipped"), "{log}");
    assert!(scratch.read("job-summary.md").contains("every test was skipped"));
    scratch.run("merge litmus-results/results.json").exits(4);
}

#[test]
fn the_models_job_compiles_a_header_beside_a_backend_that_needs_no_compiler() {
    if common::missing(RISCV_GCC) {
        return;
    }
    let scratch = small_project("");
    scratch.write("reads.yaml", READS);
    let ops = "read(x): 'return *(volatile {type} *)x;', 'write(x, v)': '*(volatile {type} *)x = v;'";
    scratch.write("header.yaml", format!("name: header\nc: {{ops: {{{ops}}}}}\n"));
    for gate in [
        "gate models -b header.yaml,traditional",
        "gate models -b header.yaml",
        "gate-0.1 models -b header.yaml -e compiled",
    ] {
        exits(&mut sh(&scratch, &format!("sh .litmus/{gate} reads.yaml")), 0);
        assert!(results(&scratch).iter().all(|result| result["verdict"] == "ok"));
    }
}

#[test]
fn skipped_tests_can_be_denied() {
    let scratch = small_project("");
    scratch.write("litmus/backend.yaml", PARTIAL);
    scratch.write("litmus/tests/reads.yaml", READS);
    exits(&mut sh(&scratch, "sh .litmus/gate models --strict"), 0);
    scratch.run("merge litmus-results/results.json --deny skipped").exits(1);
    exits(&mut sh(&scratch, "sh .litmus/gate models --deny skipped"), 1);
    assert!(scratch.read("litmus-results/junit.xml").contains("<failure"));
    assert!(scratch.read("job-summary.md").contains("--deny skipped: 1 result skipped, first `publish`"));
    scratch.run("merge litmus-results/results.json").exits(1);
    scratch.run("run litmus/tests/reads.yaml --deny skipped").exits(0);
}

#[test]
fn required_hardware_must_run_every_test() {
    if common::missing(&["gcc", "objdump"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("partial.yaml", PARTIAL);
    scratch.write("reads.yaml", READS);
    let run = "run reads.yaml -b partial.yaml -e compiled,hardware --require-hardware --runs 1";
    scratch.run(run).exits(0);
    scratch
        .run(&format!("{run} store-buffering"))
        .exits(4)
        .complains("`store-buffering` did not run on a real");
}

#[test]
fn a_stray_dash_is_refused_with_its_line() {
    let scratch = small_project("");
    for (known, line) in [
        ("- test: spinlock\n  - why: a fix is in review", 5),
        ("- why: a fix is in review\n  - test: spinlock", 4),
        ("- test: spinlock\n  - arch: riscv64\n    why: a fix is in review", 5),
        ("- test: spinlock\n    why: a fix is in review\n  - arch: riscv64", 6),
        ("- {}", 4),
    ] {
        scratch.write("litmus.yaml", format!("tests: litmus/tests\narch: riscv64\nknown:\n  {known}\n"));
        scratch.run("run -e isa").exits(2).complains(&format!("litmus.yaml:{line}")).complains("dash");
        scratch.write("own.yaml", format!("name: own\nextends: traditional\nknown:\n  {known}\n"));
        scratch.run("run spinlock --no-config -b own.yaml").exits(2).complains(&format!("own.yaml:{line}"));
    }
    let with = |known: &str| {
        scratch.write("litmus.yaml", format!("tests: litmus/tests\narch: riscv64\nknown: {known}\n"))
    };
    with("[{test: a}, {test: b}, {test: c, why: one}, {engine: loom, why: another}]");
    scratch.run("run -e isa --deny warnings").exits(0);
    with("[{why: nothing works yet}]");
    scratch.run("run -e isa").exits(0).prints("accepts every failure");
    scratch.run("run -e isa --deny warnings").exits(1);
}

#[test]
fn a_known_failure_does_not_hide_an_engine_that_was_cut_short() {
    if common::missing(RISCV_GCC) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write(
        "t.yaml",
        "name: t\nshared: {x: atomic u32, y: atomic u32, n: atomic u32}\nthreads:\n  a: write(x, 1); write(y, 1);\n  \
         b: r = read(y); s = read(x);\n  c: fetch_add(n, 1);\nforbid: b.r == 1 && b.s == 0 || n != 1\n",
    );
    scratch.write(
        "b.yaml",
        "name: b\nextends: stdatomic\nc:\n  ops:\n    write(x, v): __atomic_store_n(x, v, __ATOMIC_RELEASE);\n    \
         fetch_add(x, v): __asm__ volatile(\"wfi\"); return __atomic_fetch_add(x, v, __ATOMIC_SEQ_CST);\n\
         known: [{test: t, engine: isa, why: accepted}]\n",
    );
    scratch.run("run t.yaml -b b.yaml -a riscv64 -e isa,compiled").exits(3).prints("1 known but unfinished");
}

#[test]
fn the_gate_never_checks_the_built_in_backend_in_place_of_a_projects() {
    let scratch = Scratch::new();
    scratch.write("gate", include_str!("../../ci/gate"));
    assert!(exits(&mut sh(&scratch, "sh gate models"), 2).contains("nothing of yours"));

    scratch.run("init lib/atomics").exits(0);
    let backend = "lib/atomics/litmus/backend.yaml";
    scratch.write(backend, scratch.read(backend).replace("v, release", "v, relaxed"));
    for arguments in ["models", "models message-passing", "hardware"] {
        let log = exits(&mut sh(&scratch, &format!("sh gate {arguments}")), 2);
        assert!(log.contains("--config lib/atomics/litmus.yaml"), "{log}");
    }
    exits(&mut sh(&scratch, "sh lib/atomics/.litmus/gate models -a riscv64 lib/atomics/litmus/tests"), 1);
    scratch.run("run -e c11 --tag classic").exits(0).prints("--config lib/atomics/litmus.yaml");
}

#[test]
fn tests_in_subdirectories_are_named_or_run() {
    let scratch = small_project("");
    scratch.write("litmus/tests/sub/deep/missed.yaml", READS.replace("b.r == 1", "b.r == 2"));
    scratch.write("litmus/tests/sub/backend.yaml", PARTIAL);
    scratch.write("litmus/tests/.git/hidden.yaml", READS);
    std::os::unix::fs::symlink("..", scratch.path().join("litmus/tests/sub/loop")).unwrap();
    let log = exits(sh(&scratch, "sh .litmus/gate models").env("GITHUB_ACTIONS", "true"), 0);
    assert!(log.contains("::warning title=litmus::1 test in subdirectories did not run"), "{log}");
    assert!(
        log.contains("left out  1 test in subdirectories did not run: litmus/tests/sub/deep/missed.yaml."),
        "{log}"
    );
    every_report_says(&scratch, "missed.yaml");
    scratch.run("run -e isa -f herd").exits(0).complains("missed.yaml");
    scratch.run("run -e isa --deny warnings").exits(1);

    for arguments in ["--recursive", "litmus/tests litmus/tests/sub/deep"] {
        let ran = scratch.run(&format!("run -e isa -f json {arguments}")).exits(1).json();
        assert_eq!((ran["results"].as_array().unwrap().len(), ran.get("left_out")), (2, None));
    }
    scratch.write("litmus.yaml", scratch.read("litmus.yaml") + "recursive: true\n");
    scratch.run("run -e isa").exits(1);
    scratch.write("only/below/reads.yaml", READS);
    scratch.run("run only --no-config").exits(2).complains("--recursive");
}

#[test]
fn a_forbid_that_nothing_reaches_is_in_the_summary_and_can_be_denied() {
    let scratch = small_project("");
    scratch.write("litmus/tests/vacuous.yaml", VACUOUS);
    let log = exits(sh(&scratch, "sh .litmus/gate models --strict").env("GITHUB_ACTIONS", "true"), 0);
    assert!(log.contains("::warning file=litmus/tests/vacuous.yaml"), "{log}");
    every_report_says(&scratch, "so it never fails");
    exits(&mut sh(&scratch, "sh .litmus/gate models --deny warnings"), 1);
    assert!(scratch.read("litmus-results/summary.md").contains("did not pass"));
    scratch.run("run litmus/tests/publish.yaml -e isa --deny warnings,skipped").exits(0);
}

#[test]
fn a_tests_name_is_never_a_workflow_command() {
    let scratch = Scratch::new();
    for name in
        ["::error::hello", "  ::stop-commands::x", "a-name-that-wraps ::error::hello", "##[error]hello"]
    {
        let broken = READS.replace("b.r == 1", "b.r == 2");
        scratch.write("t.yaml", broken.replace("name: reads", &format!("name: {}", json!(name))));
        for command in ["run t.yaml -e isa", "explain t.yaml", "fix t.yaml -a x86_64"] {
            let log = exits(scratch.command(common::LITMUS).args(command.split(' ')).env("COLUMNS", "24"), 1);
            assert!(
                log.lines().all(|line| !line.trim_start().starts_with("::") && !line.contains("##[")),
                "{log}"
            );
        }
    }
}

#[test]
fn a_childs_include_directories_win() {
    if common::missing(RISCV_GCC) {
        return;
    }
    let scratch = small_project("");
    scratch.write("good/store.h", "#define STORE(x, v) __atomic_store_n(x, v, __ATOMIC_RELEASE)\n");
    scratch.write("bad/store.h", "#define STORE(x, v) (*(volatile unsigned *)(x) = (v))\n");
    for inherited in ["include_dirs: [good]", "cflags: [-Igood]"] {
        let c = format!("{inherited}, includes: [store.h], ops: {{'write_release(x, v)': 'STORE(x, v);'}}");
        scratch.write("parent.yaml", format!("name: parent\nextends: traditional\nc: {{{c}}}\n"));
        for (own, code) in
            [("", 0), ("include_dirs: [bad]", 1), ("cflags: [-I, bad]", 1), ("include_dirs: [bda]", 2)]
        {
            scratch.write("child.yaml", format!("name: child\nextends: parent.yaml\nc: {{{own}}}\n"));
            scratch.run("run -b child.yaml -e compiled").exits(code);
        }
    }
}

#[test]
fn one_compile_error_is_printed_once() {
    if common::missing(&["gcc", "riscv64-linux-gnu-gcc", "aarch64-linux-gnu-gcc"]) {
        return;
    }
    let scratch = small_project("");
    scratch.write("litmus/backend.yaml", BROKEN_C.replace("__ATOMIC_RELAXED", "__ATOMIC_RELAXD"));
    let ran = scratch.run("run -a x86_64,aarch64,riscv64 --runs 1").exits(4).complains("__ATOMIC_RELAXD");
    assert_eq!(ran.stderr.lines().filter(|line| line.starts_with("error:")).count(), 1, "{}", ran.stderr);
}
