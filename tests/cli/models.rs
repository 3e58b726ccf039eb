//! Which C model and which code for an architecture a verdict is about.

use litmus::{Arch, CModel, Check, Verdict};

use crate::common::{Ran, Scratch, missing};
use crate::samples::{each, engine};

const SEQUENCE: &str = "rests on a release sequence";
const BUFFERING: &str = "ISO C still allows a failure";

fn with_test(shared: &str, [a, b]: [&str; 2], forbid: &str) -> Scratch {
    let scratch = Scratch::new();
    scratch.write(
        "t.yaml",
        format!("name: t\nshared: {{{shared}}}\nthreads:\n  a: {a}\n  b: {b}\nforbid: {forbid}\n"),
    );
    scratch
}

/// `b` acquires what `a` writes with `then`, after its release.
fn release_then(then: &str) -> Scratch {
    let writer = format!("d = 1; atomic_store(f, 1, release); {then};");
    let reader = "r = atomic_load(f, acquire); if (r == 2) { v = d; }";
    with_test("d: plain u32, f: atomic u32", [&writer, reader], "b.r == 2 && b.v == 0")
}

fn load_then_store(load: &str, between: &str, store: &str) -> Scratch {
    let [a, b] = [("p", "q"), ("q", "p")].map(|(from, to)| {
        format!("r = atomic_load({from}, {load}); {between} atomic_store({to}, 1, {store});")
    });
    with_test("p: atomic u32, q: atomic u32", [&a, &b], "a.r == 1 && b.r == 1")
}

fn lacks(ran: &Ran, text: &str) {
    assert!(!ran.stdout.contains(text), "{}", ran.stdout);
}

#[test]
fn a_store_continues_its_threads_release_sequence_in_c11_and_not_in_cpp20() {
    let scratch = release_then("atomic_store(f, 2, relaxed)");
    lacks(&scratch.run("run t.yaml -a aarch64").exits(0).prints(SEQUENCE).prints("1 ok"), "alse alarm");

    let ran = scratch.run("run t.yaml -a aarch64 --c-model c++20 -f json").exits(0);
    assert_eq!(each(&ran, "verdict"), ["fragile"]);
    assert_eq!(engine(&ran, "c11")["c_model"], "c++20");
    for name in ["c11", "loom"] {
        assert!(engine(&ran, name)["failures"].as_array().unwrap().iter().any(|it| it["kind"] == "race"));
    }
    let table = scratch.run("run t.yaml -a aarch64 -e c11 --c-model rust").exits(1);
    lacks(&table.prints("--arch aarch64 --c-model c++20"), SEQUENCE);
    scratch.run("explain t.yaml -a aarch64 -e c11 --c-model c++20").prints("C++20's release sequences");
    scratch.run("fix t.yaml").exits(0).prints("needs no fix").prints(SEQUENCE);
    scratch.run("fix t.yaml --c-model c++20").exits(0).prints("atomic_store(f, 2, release)");
}

#[test]
fn an_update_or_a_fence_continues_it_in_both() {
    for then in
        ["atomic_fetch_add(f, 1, relaxed)", "atomic_thread_fence(release); atomic_store(f, 2, relaxed)"]
    {
        let scratch = release_then(then);
        lacks(&scratch.run("run t.yaml -a aarch64 -e c11").exits(0), SEQUENCE);
        scratch.run("run t.yaml -a aarch64 -e c11 --c-model c++20").exits(0).prints("C++20");
    }
}

#[test]
fn the_c_model_comes_from_the_flag_the_file_the_library_or_a_saved_failure() {
    let scratch = release_then("atomic_store(f, 2, relaxed)");
    scratch.run("run t.yaml -a aarch64 -e c11 --c-model c++20 --save-failures saved").exits(1);
    let saved = std::fs::read_dir(scratch.path().join("saved")).unwrap().next().unwrap().unwrap().path();
    scratch.run(&format!("repro '{}'", saved.display())).exits(1);
    scratch.run(&format!("repro '{}' --c-model c11", saved.display())).exits(0);

    scratch.run("export t.yaml --to herd --engine c11 -o t.litmus").exits(0);
    scratch.run("run t.litmus -f herd").prints("Observation t Never");
    scratch.run("run t.litmus -f herd --c-model c++20").prints("Observation t Sometimes");

    let check = Check::new().test(scratch.path().join("t.yaml")).arch(Arch::Aarch64);
    let verdict = |check: Check| check.run().unwrap().rows().next().unwrap().verdict();
    assert_eq!(
        [verdict(check.clone()), verdict(check.c_model(CModel::Cpp20))],
        [Verdict::Ok, Verdict::Fragile]
    );

    scratch.write("litmus.yaml", "c_model: c++20\n");
    scratch.run("run t.yaml -a aarch64 -e c11").exits(1);
    scratch.run("run t.yaml -a aarch64 -e c11 --c-model c11").exits(0);
    scratch.write("litmus.yaml", "c_model: java\n");
    scratch.run("run t.yaml").exits(2).complains("c++20");
}

#[test]
fn an_ok_that_needs_the_ban_on_load_buffering_says_so() {
    let run =
        |load, between, store| load_then_store(load, between, store).run("run t.yaml -a x86_64 -e c11,isa");
    run("relaxed", "", "relaxed").exits(0).prints(BUFFERING);
    run("acquire", "", "relaxed").exits(0).prints(BUFFERING);
    run("relaxed", "", "release").exits(0).prints(BUFFERING);
    run("relaxed", "atomic_thread_fence(acquire);", "relaxed").exits(0).prints(BUFFERING);
    lacks(&run("acquire", "", "release").exits(0), BUFFERING);
    lacks(&run("relaxed", "atomic_thread_fence(acq_rel);", "relaxed").exits(0), BUFFERING);
    lacks(&run("relaxed", "atomic_thread_fence(acquire);", "release").exits(0), BUFFERING);
}

#[test]
fn a_fix_for_load_buffering_is_said_to_hold_in_rc11() {
    let fixed = load_then_store("relaxed", "", "relaxed").run("fix t.yaml").exits(0);
    lacks(&fixed.prints("holds in RC11").prints(BUFFERING), "in C11");
    lacks(&load_then_store("acquire", "", "release").run("fix t.yaml").exits(0), BUFFERING);
}

#[test]
fn all_architectures_include_the_weakest_code_that_the_abis_allow() {
    let broken = |bits, a: &str| {
        let b = a.replace("(x", "(_").replace("(y", "(x").replace("(_", "(y");
        let scratch = with_test(&format!("x: atomic u{bits}, y: atomic u{bits}"), [a, &b], "a.r + b.r == 0");
        let json = scratch.run("run t.yaml -a all -e isa -f json").exits(1).json();
        let broken =
            json["results"].as_array().unwrap().iter().filter(|result| result["verdict"] == "broken");
        broken.map(|result| result["arch"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
    };
    let exchange = "exchange(x, 1); r = atomic_load(y, relaxed)";
    assert_eq!(broken(32, exchange), "aarch64 aarch64-outline riscv64-llsc");
    assert_eq!(broken(8, exchange), "aarch64 aarch64-outline riscv64 riscv64-llsc");
    let release_acquire = "atomic_store(x, 1, release); r = atomic_load(y, acquire)";
    assert_eq!(broken(32, release_acquire), "x86_64 riscv64 aarch64-rcpc riscv64-llsc");
}

#[test]
fn a_spurious_failure_is_named_and_a_compiler_emits_the_weak_form() {
    let once = "r = atomic_compare_exchange_weak(x, 0, 1, relaxed, relaxed)";
    let scratch = with_test("x: atomic u32", [once, "v = read(x)"], "a.r == 0");
    scratch.run("run t.yaml -a aarch64").exits(1).prints("fails spuriously");
    scratch.run("run t.yaml -a x86_64").exits(0).prints("1 fragile");
    if !missing(&["aarch64-linux-gnu-gcc"]) {
        let ran = scratch.run("run t.yaml -a aarch64,aarch64-rcpc -e compiled -f json").exits(1);
        assert_eq!(each(&ran, "verdict"), ["broken", "ok"]);
    }
}
