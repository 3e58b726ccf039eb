//! `litmus explain` on herd files.

use crate::common::{Ran, Scratch};

fn explain(file: &str) -> Ran {
    let scratch = Scratch::new();
    scratch.write("t.litmus", file);
    scratch.run("explain t.litmus")
}

fn passing(between: &str, load: &str, question: &str) -> String {
    format!(
        "AArch64 MP\n{{ 0:X1=data; 0:X2=ready; 0:X0=1; 1:X1=data; 1:X2=ready; }}\nP0 | P1;\n\
         STR W0,[X1] | LDR W0,[X2];\nDMB ISHST | {between};\nSTR W0,[X2] | {load};\nDMB ISH | ;\n{question}"
    )
}

const STALE: &str = "exists (1:X0=1 /\\ 1:X3=0)";

#[test]
fn an_outcome_is_told_as_an_execution_with_the_fence_that_forbids_it() {
    let scratch = Scratch::new();
    scratch.write("t.litmus", passing("", "LDR W3,[X1]", STALE));
    scratch
        .run("explain t.litmus --svg t.svg")
        .exits(0)
        .prints("MP under Armv8: Sometimes")
        .prints("An execution ends in 1:X0=1; 1:X3=0;")
        .prints("the load of data (line 6) took effect before the load of ready (line 4)")
        .prints("put `dmb ishld` before the load in P1 (line 6)");
    assert!(scratch.read("t.svg").contains("1:X0=1; 1:X3=0;"));
    scratch.run("explain t.litmus --save t.json").exits(2).complains("--save");
    explain(&passing("DMB ISHLD", "LDR W3,[X1]", STALE)).exits(0).prints("Never");
}

#[test]
fn an_outcome_that_never_happens_is_told_by_what_it_takes_to_forbid_it() {
    let fenced = explain(&passing("DMB ISHLD", "LDR W3,[X1]", STALE)).exits(0).prints("No execution");
    let fenced = fenced.prints("`DMB ISHST` (P0, line 5)").prints("`DMB ISHLD` (P1, line 5)");
    assert!(
        !fenced.stdout.contains("line 7") && !fenced.stdout.contains("dependencies"),
        "{}",
        fenced.stdout
    );
    explain(&passing("EOR W4,W0,W0", "LDR W3,[X1,W4,SXTW]", STALE)).prints("the dependencies");
    explain(&passing("", "LDR W3,[X1]", "exists 1:X3=2")).prints("without its fences and orders either");
}

#[test]
fn a_forall_is_refuted_and_a_filter_is_kept() {
    explain(&passing("", "LDR W3,[X1]", "forall (1:X0=1 => 1:X3=1)")).prints("ends in 1:X0=1; 1:X3=0;");
    explain(&passing("", "LDR W3,[X1]", "filter 1:X0=0\nexists 1:X0=1")).prints("No execution");
}

#[test]
fn addresses_have_their_names_and_negative_numbers_their_width() {
    explain("AArch64 t\n{ int *p; 0:X0=p; 0:X1=node; }\nP0;\nSTR X1,[X0];\nMOV W2,#-1;\nexists 0:X2=-1")
        .exits(0)
        .prints("ends in 0:X2=-1;")
        .prints("store p = node");
}

#[test]
fn a_race_a_fault_and_a_bound_are_told_too() {
    explain("C t\n{}\nP0 (int* x) { *x = 1; }\nP1 (int* x) { int r = *x; }\nexists 1:r=2")
        .exits(0)
        .prints("data race between");
    explain("AArch64 t\n{}\nP0;\nLDR W0,[X1];\nexists 0:X0=1")
        .exits(3)
        .prints("access outside every location");
    let bounded =
        explain("AArch64 t\n{}\nP0;\nL: ADD W0,W0,#1;\nCMP W0,#99;\nB.NE L;\nexists 0:X0=99").exits(3);
    assert!(!bounded.prints("--unroll").stdout.contains("No execution"));
    explain("AArch64 t\n{}\nP0;\nFROB;").exits(2).complains("t.litmus:4:1");
}
