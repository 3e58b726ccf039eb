//! Today's compilers and extensions, with an objdump that is older than they are.

use crate::common::{self, Scratch, missing};
use crate::{ARM_GCC, RISCV_GCC, statuses};

#[test]
fn a_seq_cst_amocas_that_fails_needs_a_fence_before_it() {
    let Some(clang) = common::clang_22().filter(|_| !missing(&[RISCV_GCC])) else { return };
    let scratch = Scratch::new();
    scratch.write("t.yaml", include_str!("amocas-fail.yaml"));
    let run = format!("run t.yaml -a riscv64 -e compiled --cc {clang} --cflags -march=rv64gc_zacas");
    scratch.run(&run).exits(0);
    scratch
        .run(&format!(
            "show --compiled compare_exchange -a riscv64 --cc {clang} --cflags -march=rv64gc_zacas"
        ))
        .prints("amocas.w");
}

#[test]
fn code_that_was_built_for_ztso_is_judged_under_it() {
    if missing(&[RISCV_GCC, "clang-19"]) {
        return;
    }
    let scratch = Scratch::new();
    scratch.run("run message-passing -a riscv64 --cc clang-19 --cflags=-march=rv64gc_ztso").exits(0);
    let engines = "-b stdatomic-relaxed-read -e isa,compiled --cc clang-19 -f json";
    let judged = |test: &str, arch| statuses(&scratch.run(&format!("run {test}.yaml -a {arch} {engines}")));
    let threads =
        |a, b| format!("name: t\nshared: {{x: atomic u32, y: atomic u32}}\nthreads:\n  a: {a}\n  b: {b}\n");
    let message =
        threads("volatile_store(x, 1); volatile_store(y, 1)", "f = volatile_load(y); d = volatile_load(x)");
    let buffering =
        threads("volatile_store(x, 1); r = volatile_load(y)", "volatile_store(y, 1); r = volatile_load(x)");
    scratch.write("message.yaml", message + "forbid: b.f && !b.d\n");
    scratch.write("buffering.yaml", buffering + "forbid: '!a.r && !b.r'\n");
    assert_eq!(judged("message", "riscv64,riscv64-ztso"), ["broken", "broken", "ok", "ok"]);
    assert_eq!(judged("buffering", "riscv64-ztso"), ["broken", "broken"]);
    scratch
        .run("run buffering.yaml -a riscv64-ztso -e compiled --cc clang-19")
        .prints("RVTSO lets a load pass an earlier store");
    assert!(!scratch.run("run message.yaml -a all -e isa").stdout.contains("ztso"));
    scratch.run("export message.yaml --to herd -a riscv64-ztso").exits(2).complains("Ztso");
}

#[test]
fn the_mapping_for_ztso_keeps_every_promise() {
    Scratch::new()
        .run("run -t full-barrier,one-way,barrier,classic -b traditional -a riscv64-ztso -e isa --strict")
        .exits(0);
}

#[test]
fn what_gnu_objdump_cannot_name_goes_to_llvms_or_says_to_install_it() {
    let Some(clang) = common::clang_22().filter(|_| !missing(&[RISCV_GCC])) else { return };
    let scratch = Scratch::new();
    let program = |text| format!("int main(void) {{ asm volatile(\"{text}\" ::: \"a0\", \"ft0\"); }}\n");
    scratch.write("newer.c", program("fli.d ft0, 1.0"));
    scratch.write("custom.c", program(".insn 4, 0x7b"));
    let run = |file, objdump: &str| {
        let mut command = scratch.litmus();
        let flags = format!("run {file} -a riscv64 -e compiled --cc {clang} --cflags -march=rva23u64");
        let output = command.env("LITMUS_LLVM_OBJDUMP", objdump).args(flags.split(' ')).output().unwrap();
        (output.status.code().unwrap(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
    };
    assert_eq!(run("newer.c", "").0, 0);
    for (file, objdump, code, words) in [
        ("custom.c", "", 3, "Install an llvm-objdump"),
        ("custom.c", "no-such-objdump", 4, "LITMUS_LLVM_OBJDUMP names `no-such-objdump`"),
    ] {
        let (found, text) = run(file, objdump);
        assert!(found == code && text.contains(words), "{found}: {text}");
    }
}

#[test]
fn clang_deletes_a_relaxed_addition_of_zero_on_x86_and_the_suite_finds_it() {
    if missing(&["x86_64-linux-gnu-gcc", "clang-19"]) {
        return;
    }
    let scratch = Scratch::new();
    let ran = scratch.run("run -t fetch-add -a x86_64 -e compiled --cc clang-19 -f json").exits(1).json();
    let broken = ran["results"].as_array().unwrap().iter().filter(|result| result["verdict"] == "broken");
    assert_eq!(broken.map(|result| result["test"].as_str().unwrap()).collect::<Vec<_>>(), [ADD_ZERO]);
    scratch.run(&format!("run {ADD_ZERO} -a x86_64 -e compiled --cc gcc")).exits(0);
}

const ADD_ZERO: &str = "fetch-add-relaxed-values.fenced";

#[test]
fn an_older_clang_drops_the_read_of_an_exchange_whose_result_is_unused() {
    if missing(&[ARM_GCC, "clang-16", "clang-19"]) {
        return;
    }
    let run =
        "run exchange-release-values.fenced -a aarch64-lse -e compiled --cc clang-16,clang-19,gcc -f json";
    assert_eq!(statuses(&Scratch::new().run(run)), ["broken", "ok", "ok"]);
}

#[test]
#[ignore = "it builds and searches the whole suite many times"]
fn the_whole_suite_gets_verdicts_with_the_newest_compilers() {
    let (Some(clang), Some(gcc)) = (common::clang_22(), common::arm_gcc_15()) else { return };
    for (arch, cc, march) in [
        ("riscv64", &clang, "rva23u64"),
        ("riscv64", &clang, "rv64gc_zacas_zabha_zalasr_zawrs"),
        ("riscv64-ztso", &clang, "rv64gc_zacas_zabha_ztso"),
        ("aarch64", &clang, "armv9.4-a+lse128+rcpc3"),
        ("aarch64", &gcc, "armv9.4-a+lse128+rcpc3"),
    ] {
        let run =
            format!("run -b traditional -a {arch} -e compiled --cc {cc} --cflags -march={march} --strict");
        Scratch::new().run(&run).exits(0);
    }
}
