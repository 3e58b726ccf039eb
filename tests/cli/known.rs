//! `litmus.yaml`, known failures and stale entries.

use crate::samples::{FENCED, each, renamed, with_samples};

const RUN: &str = "run unfenced.yaml -e c11,isa";

#[test]
fn a_known_failure_is_shown_and_fails_only_a_strict_run() {
    let scratch = with_samples();
    scratch.write("litmus.yaml", "known:\n  - {test: unfenced, arch: riscv64, why: a fix is on its way}\n");
    scratch.run(&format!("{RUN} -a riscv64")).exits(0).prints("broken (known)").prints("a fix is on its way");
    scratch.run(&format!("{RUN} -a riscv64 --strict")).exits(1);
    scratch.run(&format!("{RUN} -a riscv64 --no-config")).exits(1);
    let both = scratch.run(&format!("{RUN} -a riscv64,aarch64 -f json")).exits(1);
    assert_eq!(each(&both, "known"), ["true", "false"]);
}

#[test]
fn every_field_of_an_entry_must_match() {
    let scratch = with_samples();
    for field in ["test: other", "backend: traditional", "arch: aarch64", "engine: c11", "cc: gcc"] {
        scratch.write("litmus.yaml", format!("known: [{{{field}, why: reason}}]"));
        scratch.run(&format!("{RUN} -a riscv64")).exits(1);
    }
    scratch.write("litmus.yaml", "known: [{why: reason}]");
    scratch.run(&format!("{RUN} -a riscv64")).exits(0);
}

#[test]
fn a_backends_entries_are_for_that_backend_alone() {
    let scratch = with_samples();
    scratch.write("own.yml", "name: own\nextends: stdatomic\nknown: [{test: unfenced, why: reason}]\n");
    let ran = scratch.run(&format!("{RUN} -a riscv64 -b own.yml,stdatomic -f json")).exits(1);
    assert_eq!(each(&ran, "known"), ["true", "false"]);
}

#[test]
fn an_entry_is_stale_only_when_a_complete_engine_refutes_it() {
    let scratch = with_samples();
    scratch.write(
        "litmus.yaml",
        "known: [{test: fenced, why: old}, {test: unfenced, why: new}, {test: long-loop, why: slow}]",
    );
    let stale = |arguments: &str| {
        scratch.run(&format!("run {arguments} -f json")).json()["stale"].as_array().map_or(0, Vec::len)
    };
    assert_eq!(stale(". -e c11,isa -a all"), 1);
    assert_eq!(stale("fenced.yaml -e shuttle -a riscv64"), 0);
    assert_eq!(stale("unfenced.yaml -e isa -a x86_64,riscv64"), 0);
    scratch.run("run fenced.yaml -e isa -a riscv64").exits(0).prints("stale");
    scratch.run("run fenced.yaml -e isa -a riscv64 -f junit").exits(0).complains("stale");
}

#[test]
fn the_file_gives_defaults_from_anywhere_in_the_repository_and_flags_win() {
    let scratch = with_samples();
    scratch.write(".git/HEAD", "");
    scratch.write("deep/down/other.yaml", renamed(FENCED, "other"));
    scratch.write(
        "litmus.yaml",
        "tests: [unfenced.yaml, deep/down]\narch: amd64\nengine: [c11, isa]\ndeny: fragile\ntimeout: 600\n",
    );
    let ran = scratch.run("run -f json").exits(1);
    assert_eq!([each(&ran, "test"), each(&ran, "verdict")], [["unfenced", "other"], ["fragile", "ok"]]);
    assert_eq!(each(&scratch.run("run fenced.yaml -a riscv64 -f json").exits(0), "arch"), ["riscv64"]);
    scratch.litmus().current_dir(scratch.path().join("deep")).arg("run").assert().code(1);
}

#[test]
fn a_mistake_in_the_file_is_an_error_with_its_line() {
    let scratch = with_samples();
    for mistake in [
        "knwon: []",
        "arch: sparc",
        "timeout: soon",
        "unroll: 0",
        "known: [{tset: a, why: b}]",
        "strict: true",
    ] {
        scratch.write("litmus.yaml", format!("strict: false\n{mistake}\n"));
        scratch.run("run fenced.yaml -e isa").exits(2).complains("litmus.yaml:2");
    }
    scratch.write("litmus.yaml", "# nothing yet\n");
    scratch.run("run fenced.yaml -e isa -a riscv64").exits(0);
}
