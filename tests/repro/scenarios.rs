//! `litmus repro NAME`.

use serde_json::Value;

use crate::common::{self, Scratch};

const POSTGRES: &str = "/usr/include/postgresql/15/server/port/atomics.h";

fn rows(table: &Value, section: usize) -> &[Value] {
    table["sections"][section]["rows"].as_array().unwrap()
}

pub(crate) fn column(table: &Value, section: usize, arch: &str) -> String {
    let verdicts: Vec<&str> =
        rows(table, section).iter().map(|row| row["verdicts"][arch].as_str().unwrap()).collect();
    verdicts.join(" ")
}

#[test]
fn the_lost_tuple_table_is_computed() {
    let table = Scratch::new().run("repro lost-tuple -e c11,isa --format json").exits(0).json();
    assert_eq!(column(&table, 0, "riscv64"), "ok broken broken broken broken ok");
    assert_eq!(column(&table, 0, "aarch64"), "ok broken broken fragile broken ok");
    assert_eq!(column(&table, 0, "aarch64-lse"), "ok fragile fragile fragile fragile ok");
}

#[test]
fn the_table_gives_the_reason_marks_what_was_reported_and_claims_no_proof() {
    let ran = Scratch::new().run("repro lost-tuple -a riscv64 -e c11,isa").exits(0);
    let words = ran.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    for phrase in [
        "reported on a RISC-V board",
        "relaxed 2/20 broken broken",
        "took effect before",
        "not the proven cause",
    ] {
        assert!(words.contains(phrase), "no {phrase:?} in:\n{}", ran.stdout);
    }
}

#[test]
fn without_compilers_their_rows_are_skipped_and_the_rest_stands() {
    let output = Scratch::new()
        .litmus()
        .args(["repro", "lost-tuple", "-a", "riscv64", "--format", "json"])
        .env("PATH", "")
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let table: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(column(&table, 0, "riscv64"), "ok broken broken broken broken ok");
    assert_eq!(column(&table, 1, "riscv64"), "skipped skipped skipped");
    assert!(table["remarks"].to_string().contains("gcc-riscv64-linux-gnu"), "{}", table["remarks"]);
}

#[test]
fn postgres_keeps_the_tuple_only_in_an_empty_bucket_of_64_bits() {
    if common::missing(&["riscv64-linux-gnu-gcc", POSTGRES]) {
        return;
    }
    let table = Scratch::new().run("repro lost-tuple -a riscv64 -e compiled --format json").exits(0).json();
    assert_eq!(column(&table, 1, "riscv64"), "broken ok broken");
}

#[test]
fn a_compiled_byte_exchange_clobbers_nothing_and_the_control_does() {
    if common::missing(&["riscv64-linux-gnu-gcc", "clang-19"]) {
        return;
    }
    let table = Scratch::new().run("repro flag-width --format json").exits(0).json();
    assert_eq!(column(&table, 0, "riscv64"), "ok ok broken");
}

#[test]
fn each_broken_form_is_broken_and_its_repair_is_not() {
    let scratch = Scratch::new();
    let on_arm = |name: &str| {
        scratch.run(&format!("repro {name} -a aarch64 -e c11,isa --format json")).exits(0).json()
    };
    for name in ["spinlock", "lwlock", "latch", "condition-variable", "phase-barrier"] {
        assert_eq!(column(&on_arm(name), 0, "aarch64"), "broken broken ok ok", "{name}");
    }
    assert_eq!(column(&on_arm("field"), 0, "aarch64"), ["broken ok"; 9].join(" "));
    assert_eq!(column(&on_arm("ring-slot"), 0, "aarch64"), "broken ok");
    let (seqcount, join) = (on_arm("seqcount"), on_arm("hash-join"));
    assert_eq!(
        [0, 1, 2].map(|section| column(&seqcount, section, "aarch64")),
        ["ok ok ok", "broken ok ok", "broken"]
    );
    assert_eq!(
        [0, 1, 2].map(|section| column(&join, section, "aarch64")),
        ["ok broken", "ok ok", "ok broken"]
    );
}

#[test]
fn a_users_backend_takes_the_place_of_the_variants() {
    let scratch = Scratch::new();
    scratch.write(
        "mine.yaml",
        "name: mine\nextends: stdatomic\nops:\n  read(x): return atomic_load(x, relaxed)\n",
    );
    let table = scratch
        .run("repro lost-tuple -b mine.yaml,stdatomic -a riscv64 -e c11,isa --format json")
        .exits(0)
        .json();
    assert_eq!(column(&table, 0, "riscv64"), "broken ok");
    assert!(rows(&table, 0)[0]["reported"].is_null());
}

/// Two workers must really run at once to lose a row, which a busy machine allows only now and then.
#[test]
fn the_membarrier_join_loses_rows_with_stdatomic_and_never_with_traditional() {
    if common::missing(&["cc"]) {
        return;
    }
    if !cfg!(target_arch = "x86_64") || std::thread::available_parallelism().unwrap().get() < 2 {
        return common::leave_out("it needs two x86-64 cores");
    }
    let scratch = Scratch::new();
    for workers in ["", "--processes"] {
        let loses = |_| {
            let ran = scratch
                .run(&format!("repro lost-tuple-membarrier -a x86_64 -e hardware --runs 3 {workers}"))
                .exits(0);
            let traditional = ran.stdout.lines().find(|line| line.starts_with("traditional ")).unwrap();
            assert!(traditional.ends_with("0/3 broken"), "{}", ran.stdout);
            ran.stdout.lines().any(|line| line.starts_with("stdatomic, ") && line.ends_with(" of 20000 rows"))
        };
        assert!((0..40).any(loses), "no row was lost in 120 joins {workers}");
    }
}

#[test]
fn the_repaired_joins_return_every_row_with_more_workers_than_a_pair() {
    if common::missing(&["cc"]) {
        return;
    }
    let (scratch, host) = (Scratch::new(), std::env::consts::ARCH);
    for name in ["lost-tuple-fixed", "hash-join-phases --processes"] {
        let table = scratch
            .run(&format!("repro {name} -a {host} -e hardware --runs 2 --workers 6 --format json"))
            .exits(0)
            .json();
        assert_eq!(rows(&table, 0)[0]["hardware"][0]["rows"], serde_json::json!([20000, 20000]));
    }
}

#[test]
fn a_simulated_join_loses_rows_only_where_the_models_say_so() {
    if common::missing(&["riscv64-linux-gnu-gcc"]) {
        return;
    }
    let arguments = "repro lost-tuple-64-list -b stdatomic-relaxed-read,stdatomic -a riscv64 --runs 2 --seed 1 --processes";
    let ran = Scratch::new()
        .run(arguments)
        .exits(0)
        .prints("riscv64 simulated")
        .prints("load buffering is not simulated");
    let line = |start: &str| ran.stdout.lines().find(|line| line.starts_with(start)).unwrap_or_default();
    assert!(line("stdatomic ").ends_with("0/2 broken"), "{}", ran.stdout);
    assert!(
        line("stdatomic-relaxed-read, riscv64 simulated: ").ends_with(" of 20000 rows"),
        "{}",
        ran.stdout
    );
}

#[test]
fn an_emulated_join_is_labelled() {
    if common::missing(&["riscv64-linux-gnu-gcc", "qemu-riscv64"]) || cfg!(target_arch = "riscv64") {
        return;
    }
    Scratch::new()
        .run("repro hash-join-phases -a riscv64 -e hardware --emulate --runs 1")
        .exits(0)
        .prints("riscv64 emulated")
        .prints("0/1 broken");
}

#[test]
fn a_machine_that_prints_no_count_is_no_pass() {
    if common::missing(&["cc"]) {
        return;
    }
    let arguments = format!("repro hash-join-phases -a {} -e hardware --runner true", std::env::consts::ARCH);
    Scratch::new().run(&arguments).exits(4).complains("without printing its count of rows");
}

#[test]
fn a_wrong_name_gets_a_next_step() {
    let scratch = Scratch::new();
    scratch.run("repro").exits(0).prints("lost-tuple").prints("flag-width");
    scratch.run("repro lost-tupel").exits(2).complains("did you mean `lost-tuple`?");
    scratch.run("repro iriw").exits(2).complains("litmus explain iriw");
    scratch.run("repro hash-join --workers 3").exits(2).complains("even number");
    scratch.run("repro latch -a riscv64 -e hardware").exits(4).complains("no riscv64 machine");
}
