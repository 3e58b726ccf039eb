//! Most of these name few operations, since an unoptimised build takes a minute over all of them.

use serde_json::Value;

use crate::common::{Scratch, missing};
use crate::{items, text, verdicts};

fn blamed(comparison: &Value) -> Vec<&str> {
    let causes = items(&comparison["causes"]).iter();
    causes
        .flat_map(|cause| items(&cause["operations"]).iter().chain(items(&cause["likewise"])))
        .map(text)
        .collect()
}

fn variant(scratch: &Scratch, ops: &str) {
    scratch.write("new.yaml", format!("name: new\nextends: traditional\nops:\n  {ops}\n"));
}

/// Runs a comparison that must find something, and checks each test that it writes under both backends.
fn found(scratch: &Scratch, [old, new]: [&str; 2], target: &str, more: &str) -> Value {
    let ran = scratch.run(&format!("diff {old} {new} {target} {more} --out found --format json")).exits(1);
    let run =
        |backend| verdicts(&scratch.run(&format!("run found --backend {backend} {target} --format json")));
    assert!(run(old).iter().all(|verdict| verdict == "ok"));
    assert!(run(new).iter().all(|verdict| verdict == "broken"));
    ran.json()["comparisons"][0].clone()
}

#[test]
fn seq_cst_operations_are_no_full_barriers_on_aarch64() {
    let ops = "--op write,read_acquire,write_release,read_membarrier,write_membarrier,exchange,fetch_or --size 4 --random 20";
    let comparison = found(&Scratch::new(), ["traditional", "stdatomic"], "--arch aarch64 --engine isa", ops);
    assert_eq!(blamed(&comparison), ["read_membarrier", "write_membarrier", "exchange", "fetch_or"]);
    for example in items(&comparison["causes"]).iter().flat_map(|cause| items(&cause["examples"])) {
        assert_eq!(example["operations"], 4);
        assert!(text(&example["explanation"]).contains("took effect before"), "{example}");
    }
}

#[test]
fn a_relaxed_read_exposes_the_hand_off_on_riscv64() {
    let (scratch, backends) = (Scratch::new(), ["traditional", "stdatomic-relaxed-read"]);
    found(
        &scratch,
        backends,
        "--arch riscv64 --engine isa",
        "--op read,write,compare_exchange --size 4 --random 0",
    );
    let test = scratch.read("found/diff-riscv64-compare-exchange-after.yaml");
    assert!(test.contains("`compare_exchange` no longer holds back a later `read`"), "{test}");
}

#[test]
fn a_backend_against_itself_gives_nothing_and_says_what_was_covered() {
    let ran = Scratch::new().run("diff stdatomic stdatomic --arch riscv64 --random 50").exits(0);
    ran.prints("No difference")
        .prints("programs of up to 3 operations on one location")
        .prints("50 random programs");
}

#[test]
fn a_stronger_backend_is_safe_and_the_way_back_is_not() {
    let (scratch, rest) = (Scratch::new(), "--engine c11 --op read,write --random 50");
    scratch.run(&format!("diff stdatomic stdatomic-seq-cst {rest}")).exits(0);
    scratch.run(&format!("diff stdatomic-seq-cst stdatomic {rest}")).exits(1).prints("- write: ");
}

#[test]
fn barriers_values_and_races_are_each_blamed_on_their_operation() {
    for (ops, culprit, said) in [
        ("read_barrier(): memory_clobber()", "read_barrier", "no longer keeps an earlier"),
        ("fetch_add(x, v): old = read(x); write(x, old + v); return old", "fetch_add", "on one location"),
        ("write(x, v): x = v", "write", "data race"),
        ("clear_flag(f): atomic_store(f, 0, relaxed)", "clear_flag", "no longer waits for"),
    ] {
        let scratch = Scratch::new();
        variant(&scratch, ops);
        let ops =
            format!("--op read,write,write_release,read_acquire,test_set_flag,{culprit} --size 5 --random 0");
        let comparison = found(&scratch, ["traditional", "new.yaml"], "--engine c11", &ops);
        assert_eq!(blamed(&comparison), [culprit]);
        assert!(text(&comparison["causes"][0]["examples"][0]["summary"]).contains(said), "{comparison}");
    }
}

#[test]
fn a_random_hit_is_shrunk_and_repeats() {
    let scratch = Scratch::new();
    variant(&scratch, "write_release(x, v): atomic_store(x, v, relaxed)");
    let search = || {
        found(
            &scratch,
            ["traditional", "new.yaml"],
            "--engine c11",
            "--op read_acquire,write_release --size 1 --random 300",
        )
    };
    let comparison = search();
    assert_eq!(blamed(&comparison), ["write_release"]);
    assert_eq!(comparison["causes"][0]["examples"][0]["operations"], 4);
    assert_eq!(comparison, search());
}

#[test]
fn what_was_not_checked_is_no_pass() {
    let scratch = Scratch::new();
    scratch
        .run("diff stdatomic stdatomic-seq-cst --arch riscv64 --timeout 1ms")
        .exits(3)
        .prints("ran out of time");
    variant(&scratch, "read(x): while (turns < 99) { turns = turns + 1; } return volatile_load(x)");
    scratch
        .run("diff traditional new.yaml --engine c11 --op read --random 0")
        .exits(3)
        .prints("got no answer");
    scratch.write("few.yaml", "name: few\nops:\n  read(x): return volatile_load(x)\n");
    scratch.run("diff traditional few.yaml --engine c11 --op read,write").exits(3).prints("few lacks write");
}

#[test]
fn bad_arguments_are_named() {
    let scratch = Scratch::new();
    scratch.run("diff traditional stdatomc").exits(2).complains("stdatomic");
    scratch.run("diff traditional stdatomic --op raed").exits(2).complains("`read`");
    scratch.run("diff traditional stdatomic --engine isa --cc gcc").exits(2).complains("compiled");
    scratch.run("diff traditional postgres --engine isa").exits(2).complains("wraps a header");
}

#[test]
fn gcc_12_drops_the_release_of_a_compare_and_swap_that_clang_keeps() {
    if missing(&["riscv64-linux-gnu-gcc-12", "clang-19"]) {
        return;
    }
    let scratch = Scratch::new();
    variant(&scratch, "compare_exchange(x, e, v): return atomic_compare_exchange(x, e, v, release, relaxed)");
    let compilers = "--arch riscv64 --cc clang-19,riscv64-linux-gnu-gcc-12";
    let ran = scratch.run(&format!(
        "diff new.yaml new.yaml {compilers} --op write,read_acquire,compare_exchange --size 4 --random 0"
    ));
    ran.exits(1).prints("`compare_exchange` no longer waits for an earlier");
}
