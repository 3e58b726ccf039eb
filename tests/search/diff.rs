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
    variant(
        &scratch,
        "read(x): while (turns < 99) { turns = turns + 1; fetch_add(x, 1); } return volatile_load(x)",
    );
    scratch
        .run("diff traditional new.yaml --engine c11 --op read --size 1 --random 0")
        .exits(3)
        .prints("got no answer");
    scratch.write("few.yaml", "name: few\nops:\n  read(x): return volatile_load(x)\n");
    scratch.run("diff traditional few.yaml --engine c11 --op read,write").exits(3).prints("few lacks write");
}

#[test]
fn a_wrong_value_is_found_at_any_width_and_at_the_edges() {
    for (ops, culprit, shown) in [
        ("fetch_sub(x, v): return fetch_add(x, (0 - v) & 0xffffffff)", "fetch_sub", "atomic u64"),
        ("write(x, v): volatile_store(x, v & 0xffffffff)", "write", "atomic u64"),
        ("read(x): return volatile_load(x) & 0x7fffffffffffffff", "read", "atomic u64"),
        ("write(x, v): if (v == 0x8000) { v = 0; } volatile_store(x, v)", "write", "atomic u16"),
        ("fetch_xor(x, v): return fetch_or(x, v)", "fetch_xor", "fetch_xor(x"),
    ] {
        let scratch = Scratch::new();
        variant(&scratch, ops);
        let only = format!("--op {culprit} --size 1 --random 0");
        let comparison = found(&scratch, ["traditional", "new.yaml"], "--arch riscv64 --engine isa", &only);
        assert_eq!(blamed(&comparison), [culprit]);
        assert!(text(&comparison["causes"][0]["examples"][0]["test"]).contains(shown), "{comparison}");
    }
}

#[test]
fn a_short_cut_for_a_special_operand_must_keep_the_barrier() {
    for (culprit, condition, said) in [
        ("fetch_add", "v == 0", "`fetch_add` of 0"),
        ("exchange", "volatile_load(x) == v", "`exchange` of the same value"),
        ("fetch_add", "(v >> 31) == 1", "`fetch_add` of a negative number"),
        ("fetch_or", "v == 0x100000000", "`fetch_or` of a large number"),
    ] {
        let (scratch, update) = (Scratch::new(), format!("r = atomic_{culprit}(x, v, relaxed);"));
        let define = |first: &str| {
            let rest = format!("memory_barrier(); {update} memory_barrier(); return r");
            variant(&scratch, &format!("{culprit}(x, v): if ({condition}) {{ {first} return r; }} {rest}"));
        };
        let (target, only) = ("--arch riscv64 --engine isa", format!("--op {culprit} --size 4 --random 0"));
        define(&update);
        let comparison = found(&scratch, ["traditional", "new.yaml"], target, &only);
        assert!(comparison["causes"].to_string().contains(said), "{comparison}");
        define(&format!("memory_barrier(); {update} memory_barrier();"));
        scratch.run(&format!("diff traditional new.yaml {target} {only}")).exits(0);
    }
}

#[test]
fn a_backend_s_own_c_is_compiled_or_else_the_answer_is_inconclusive() {
    if missing(&["riscv64-linux-gnu-gcc-12"]) {
        return;
    }
    let scratch = Scratch::new();
    let diff = |operation: &str, body: &str, more: &str| {
        let c = format!("c:\n  ops:\n    {operation}(x, v): '{body}'\n");
        scratch.write("new.yaml", format!("name: new\nextends: stdatomic\n{c}"));
        scratch.run(&format!("diff stdatomic new.yaml -a riscv64 --op fetch_add --size 2 --random 0 {more}"))
    };
    let torn = "{type} old = *(volatile {type} *)x; *(volatile {type} *)x = old + v; return old;";
    diff("fetch_add", torn, "").exits(1).prints("- fetch_add");
    diff("fetch_add_u16", torn, "").exits(1).prints("- fetch_add");
    diff("fetch_add", torn, "--engine isa").exits(3).prints("their C differs");
    diff("fetch_add", "return __atomic_fetch_add(x, v, __ATOMIC_SEQ_CST);", "")
        .exits(0)
        .prints("Not covered");
}

#[test]
fn a_clean_answer_names_what_it_left_out_and_where_they_do_differ() {
    let scratch = Scratch::new();
    let diff = |rest: &str| scratch.run(&format!("diff stdatomic {rest} --size 5 --random 0")).exits(0);
    let acquire = diff("stdatomic-acquire-read -a aarch64-lse --op read,write_membarrier");
    assert!(!acquire.stdout.contains("No difference"), "{}", acquire.stdout);
    acquire
        .prints("They differ in C11, in read")
        .prints("They differ on aarch64-rcpc, in read")
        .prints("Nor do the small programs differ on aarch64.");

    let weak = "name: weak\nextends: stdatomic\nops:\n  memory_barrier(): atomic_thread_fence(release)\n";
    scratch.write("weak.yaml", weak);
    diff("weak.yaml -a aarch64 --op read,write,write_membarrier,memory_barrier")
        .prints("They differ in C11, in memory_barrier")
        .prints("They differ on aarch64-rcpc, in memory_barrier");
    diff("weak.yaml -a aarch64 --op read")
        .prints("No difference")
        .prints("memory_barrier, whose definitions differ");
    assert!(!diff("stdatomic -a aarch64 --op read").stdout.contains("Not covered"));
    scratch
        .run("diff stdatomic weak.yaml -a riscv64 --op read,memory_barrier --size 4 --random 0")
        .exits(3)
        .prints("raise --size");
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

#[test]
fn an_access_outside_every_object_fails_in_run_and_diff_alike() {
    if missing(&["riscv64-linux-gnu-gcc-12"]) {
        return;
    }
    let scratch = Scratch::new();
    let read =
        "return __atomic_load_n(x + 0x1000000 * __atomic_load_n(x, __ATOMIC_SEQ_CST), __ATOMIC_SEQ_CST);";
    scratch.write("new.yaml", format!("name: new\nextends: stdatomic\nc:\n  ops:\n    read(x): {read}\n"));
    let threads = "threads:\n  a: write(x, 1)\n  b: r = read(x); s = read(x)\nforbid: b.r > b.s";
    scratch.write("test.yaml", format!("name: t\nshared: {{x: atomic u32}}\n{threads}\n"));
    scratch.run("run test.yaml -b new.yaml -a riscv64 -e compiled").exits(1).prints("outside");
    scratch
        .run("diff stdatomic new.yaml -a riscv64 -e compiled --op read,write --size 2 --random 0")
        .exits(1)
        .prints("outside");
}
