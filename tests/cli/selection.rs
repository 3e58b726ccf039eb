//! Choosing tests by name, path and tag.

use crate::common::Scratch;
use crate::samples::{FENCED, HERD, UNFENCED, each, renamed, with_samples};

const MODEL: &str = "-e isa -a riscv64 -f json";

#[test]
fn a_directory_means_its_test_files_in_order() {
    let scratch = Scratch::new();
    scratch.write("tests/b.yml", renamed(FENCED, "b"));
    scratch.write("tests/a.yaml", renamed(FENCED, "a"));
    scratch.write("tests/c.litmus", HERD);
    for other in ["litmus.yaml", "notes.txt", ".#a.yaml", "inner/d.yaml"] {
        scratch.write(&format!("tests/{other}"), "not a test");
    }
    assert_eq!(
        each(&scratch.run(&format!("run tests ./tests/a.yaml {MODEL}")).exits(0), "test"),
        ["a", "b", "SB"]
    );
}

#[test]
fn one_bad_file_is_reported_and_the_rest_still_run() {
    let scratch = Scratch::new();
    scratch.write("tests/a.yaml", FENCED.replace("write_release", "write_relase"));
    scratch.write("tests/b.litmus", "RISCV");
    scratch.write("tests/c.yaml", UNFENCED);
    let ran = scratch.run(&format!("run tests {MODEL}")).exits(2).complains("a.yaml:5").complains("b.litmus");
    assert_eq!(each(&ran, "verdict"), ["broken"]);
    assert_eq!(ran.json()["errors"][0]["line"], 5);
}

#[test]
fn names_and_tags_select() {
    let scratch = with_samples();
    let selected = |arguments: &str| each(&scratch.run(&format!("run {arguments} {MODEL}")), "test");
    assert_eq!(selected("store-buffering fenced.yaml store-buffering"), ["store-buffering", "fenced"]);
    assert_eq!(selected(". --tag weak,strong"), ["fenced", "unfenced"]);
    let classic = selected("--tag classic");
    assert!(classic.contains(&"iriw".to_owned()) && !classic.contains(&"read-membarrier-before".to_owned()));
}

#[test]
fn selecting_nothing_is_an_error_and_not_a_pass() {
    let scratch = with_samples();
    std::fs::create_dir(scratch.path().join("empty")).unwrap();
    scratch.run("run empty").exits(2).complains("no tests");
    scratch.run("run mesage-passing").exits(2).complains("message-passing");
    scratch.run("run . --tag strnog").exits(2).complains("strong");
    scratch.run("run fenced.yaml --backend stdatomik").exits(2).complains("stdatomic");
    scratch.run("run fenced.yaml --arch sparc").exits(2).complains("riscv64");
}

#[test]
fn a_forbid_that_nothing_reaches_is_warned_of() {
    let scratch = Scratch::new();
    scratch.write("never.yaml", FENCED.replace("seen == 1", "seen == 9"));
    scratch.run(&format!("run never.yaml {MODEL}")).exits(0).complains("warning").complains("never.yaml:7");
}
