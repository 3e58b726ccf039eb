//! What real compilers make of the built-in backends.

use crate::common::{Scratch, missing};
use crate::{ARM_GCC, RISCV_GCC, statuses};

#[test]
fn gcc_12_drops_the_release_of_a_riscv_compare_and_swap_and_is_blamed() {
    if missing(&[RISCV_GCC, "clang-19"]) {
        return;
    }
    let scratch = Scratch::new();
    let run = |rest: &str| scratch.run(&format!("run stack-push-fixed --arch riscv64 {rest}"));
    let matrix = run("--engine isa,compiled --cc gcc-12,clang-19 --cflags -O0 --cflags -O2 --format json");
    assert_eq!(statuses(&matrix.exits(1)), ["ok", "broken", "broken", "ok", "ok"]);
    run("--engine compiled --cc gcc-12").exits(1).prints("the compiler is the cause").prints("sc.w.aq");
    run("--engine compiled --cc clang-19").exits(0);
}

#[test]
fn a_failure_that_the_standard_mapping_has_too_is_not_blamed_on_the_compiler() {
    if missing(&[ARM_GCC]) {
        return;
    }
    let ran =
        Scratch::new().run("run handoff -b stdatomic-relaxed-read -a aarch64 -e compiled --strict").exits(1);
    assert!(!ran.stdout.contains("the compiler is the cause"), "{}", ran.stdout);
}

/// LLVM issue 164194.
#[test]
fn clang_sinks_a_plain_load_below_a_signal_fence_but_not_below_a_clobber() {
    if missing(&[RISCV_GCC, "clang-14", "clang-19"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("sunk-load.yaml", include_str!("sunk-load.yaml"));
    let run = |backend| {
        let engines = "--engine isa,compiled --cc gcc,clang-14,clang-19";
        statuses(&scratch.run(&format!("run sunk-load.yaml -b {backend} -a riscv64 {engines} --format json")))
    };
    assert_eq!(run("stdatomic"), ["ok", "ok", "broken", "broken"]);
    assert_eq!(run("traditional"), ["ok"; 4]);
}

/// The hand-off passes with LSE and fails with LL/SC, so only the second path can break it.
#[test]
fn outline_atomics_are_checked_on_both_paths() {
    if missing(&[ARM_GCC]) {
        return;
    }
    let scratch = Scratch::new();
    let run = "run handoff -b stdatomic-relaxed-read -e compiled --cc gcc --format json";
    let each_flavour = scratch.run(&format!("{run} -a aarch64,aarch64-lse,aarch64-outline"));
    assert_eq!(statuses(&each_flavour), ["broken", "ok", "broken"]);
    assert_eq!(
        statuses(&scratch.run(&format!("{run} -a aarch64-outline --cflags -march=armv8.1-a"))),
        ["ok"]
    );
}

#[test]
fn show_names_the_flavour_and_that_outlining_yields_to_lse() {
    if missing(&[ARM_GCC]) {
        return;
    }
    let scratch = Scratch::new();
    let show = |rest: &str| scratch.run(&format!("show --compiled fetch_add --cc gcc {rest}")).exits(0);
    show("-a aarch64").prints("LL/SC").prints("stlxr");
    show("-a aarch64-outline")
        .prints("outline atomics")
        .prints("__aarch64_ldadd4_acq_rel:")
        .prints("ldaddal");
    let yielded =
        show("-a aarch64-outline --cflags -march=armv8.1-a").prints("-moutline-atomics changes nothing");
    assert!(!yielded.stdout.contains("__aarch64_"), "{}", yielded.stdout);
}

/// If the assertion became a branch, its control dependency would order the store after it.
#[test]
fn an_assertion_adds_no_ordering() {
    if missing(&[RISCV_GCC]) {
        return;
    }
    let scratch = Scratch::new();
    let test = |guard: &str| {
        let thread =
            |from, to| format!("'r = atomic_load({from}, relaxed); {guard} atomic_store({to}, 1, relaxed);'");
        let threads = format!("threads: {{ a: {}, b: {} }}", thread("x", "y"), thread("y", "x"));
        format!("name: t\nshared: {{ x: atomic u32, y: atomic u32 }}\n{threads}\nforbid: a.r && b.r\n")
    };
    scratch.write("checked.yaml", test("assert(r < 2); s = 8 / (r + 1) << r;"));
    scratch.write("branched.yaml", test("if (r > 1) { return; }"));
    let ran = scratch
        .run("run checked.yaml branched.yaml -a riscv64 -e compiled --cflags -O0 --cflags -O2 --format json");
    assert_eq!(statuses(&ran), ["broken", "broken", "ok", "ok"]);
}

#[test]
fn a_dependency_that_the_compiler_removes_is_named_as_the_cause() {
    if missing(&[RISCV_GCC]) {
        return;
    }
    let scratch = Scratch::new();
    let thread =
        |from, to| format!("'r = atomic_load({from}, relaxed); atomic_store({to}, r - r + 1, relaxed);'");
    let threads = format!("threads: {{ a: {}, b: {} }}", thread("x", "y"), thread("y", "x"));
    scratch.write(
        "t.yaml",
        format!("name: t\nshared: {{ x: atomic u32, y: atomic u32 }}\n{threads}\nforbid: a.r && b.r\n"),
    );
    scratch.run("run t.yaml -a riscv64 -e compiled").exits(1).prints("only by a dependency");
    scratch.write("t.yaml", scratch.read("t.yaml").replace("forbid: a.r && b.r", "observe: [a.r, b.r]"));
    let ran = scratch.run("run t.yaml -a riscv64 -e c11,isa,compiled").exits(0);
    ran.prints("allows a.r=1, b.r=1, which neither").prints("a dependency");
}

/// An LL/SC loop or libatomic skips the store, and so nothing in the machine code writes.
#[test]
fn a_failed_compare_and_swap_on_read_only_memory_fails_in_every_engine() {
    if missing(&[RISCV_GCC, "qemu-riscv64"]) {
        return;
    }
    let scratch = Scratch::new();
    for (call, backend, status) in [
        ("e = 5; r = compare_exchange(fixed, e, 6)", "stdatomic", "broken"),
        ("r = read_acquire(fixed)", "acquire-cmpxchg", "broken"),
        ("r = read_acquire(fixed)", "stdatomic", "ok"),
    ] {
        let shared = "shared: {fixed: readonly atomic u8 = 2}";
        scratch.write("t.yaml", format!("name: t\n{shared}\nthreads:\n  t: {call}\nobserve: [t.r]\n"));
        let flags = "--arch riscv64 --cc gcc --emulate --runs 1 --format json";
        let json = scratch.run(&format!("run t.yaml --backend {backend} {flags}")).json();
        let engines = json["results"][0]["engines"].as_array().unwrap();
        assert_eq!(engines.len(), 6);
        let mut failures = engines.iter().filter_map(|engine| engine["failures"][0]["message"].as_str());
        assert!(failures.all(|message| message.contains("read-only")), "{json}");
        assert!(engines.iter().all(|engine| engine["status"] == status), "{call} with {backend}: {json}");
    }
}

#[test]
fn an_outcome_that_only_the_compiled_code_has_is_explained() {
    if missing(&[RISCV_GCC, "clang-19"]) {
        return;
    }
    let scratch = Scratch::new();
    let shared = "shared: {data: atomic u32, ready: atomic u32}";
    let writer =
        "atomic_store(data, 1, relaxed); e = 0; atomic_compare_exchange(ready, e, 1, release, relaxed)";
    let reader = "seen = atomic_load(ready, acquire); value = atomic_load(data, relaxed)";
    let threads = format!("threads:\n  w: {writer}\n  r: {reader}");
    scratch.write("t.yaml", format!("name: t\n{shared}\n{threads}\nobserve: [r.seen, r.value]\n"));
    let notes = |cc: &str| {
        let ran = scratch.run(&format!("run t.yaml --arch riscv64 --engine c11,isa --cc {cc} --format json"));
        ran.exits(0).json()["results"][0]["notes"].to_string()
    };
    assert!(notes("gcc-12").contains("allows r.seen=1, r.value=0, which neither `c11` nor `isa` does"));
    assert!(!notes("clang-19").contains("neither"));
}

#[test]
fn gcc_12_reports_a_riscv_compare_and_swap_that_it_skipped_and_qemu_agrees() {
    if missing(&[RISCV_GCC, "clang-19", "qemu-riscv64"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.write("t.yaml", include_str!("sign-extension.yaml"));
    let flags = "--engine isa,compiled --cc gcc-12,clang-19 --emulate --runs 1 --format json";
    let ran = scratch.run(&format!("run t.yaml --arch riscv64 {flags}")).exits(1);
    assert_eq!(statuses(&ran), ["ok", "broken", "ok", "broken", "ok"]);
}

/// gcc's full fence on x86 is a locked instruction on the stack, which is no shared access.
#[test]
fn a_locked_instruction_on_the_stack_is_told_as_a_fence() {
    if std::env::consts::ARCH != "x86_64" || missing(&["gcc"]) {
        return;
    }
    let scratch = Scratch::new();
    let a = "atomic_store(x, 1, relaxed); atomic_thread_fence(seq_cst); r = atomic_load(y, relaxed);";
    let b = "atomic_store(y, 1, relaxed); r = atomic_load(x, relaxed);";
    let shared = "shared: {x: atomic u32, y: atomic u32}";
    scratch.write(
        "t.yaml",
        format!("name: t\n{shared}\nthreads:\n  a: {a}\n  b: {b}\nforbid: a.r + b.r == 0\n"),
    );
    let ran = scratch.run("explain t.yaml -a x86_64 -e compiled --cc gcc").exits(1).prints("kept by a fence");
    assert!(ran.stdout.contains("In b, ") && !ran.stdout.contains("In a, "), "{}", ran.stdout);
}
