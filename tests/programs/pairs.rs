//! 128-bit atomics and the newer extensions: what each instruction orders, which of them tear, and programs that use them.
//!
//! The expected answers follow Arm's rules for single-copy atomicity (B2.2.1), the chapters on Zacas, Zalasr, Zawrs and
//! Ztso in the RISC-V manual, and Intel's guaranteed atomic operations.

use crate::cases::{ASSERTION, HANG, OK, check};
use crate::common::{self, Scratch};
use crate::{CLANG, RISCV_GCC, project, shell, statuses};

const ARM_GCC: &str = "aarch64-linux-gnu-gcc";

/// The cases that `never` have their weak outcome, those that `may`, and the `others`.
#[track_caller]
fn shapes(scratch: &Scratch, options: &str, never: &str, may: &str, others: &[(&str, &str)]) {
    let lists = [(never, OK), (may, ASSERTION)];
    let cases = lists
        .into_iter()
        .flat_map(|(list, expected)| list.split_whitespace().map(move |case| (case, expected)));
    let _ = std::fs::remove_dir_all(scratch.path().join("cases"));
    check(
        scratch,
        "pairs.c",
        &cases.chain(others.iter().copied()).collect::<Vec<_>>(),
        &format!("-e compiled {options}"),
    );
}

#[test]
fn arms_pairs_order_and_tear_as_the_manual_says() {
    let Some(scratch) = project(&[ARM_GCC, CLANG]) else { return };
    let built = |march| format!("-a aarch64 --cc {CLANG} --cflags -march={march}+lse128+rcpc3");
    let need_lse2 = "ldp_low ldp_high stp_high ldiapp_high stilp_low";
    let never = "exclusives_low exclusives_high casp_low exclusives_ordered casp_ordered lse128_ordered rcpc3_ordered \
                 stlxp_then_ldaxp caspal_then_ldp ldsetpal_then_ldp wakes_by_the_high_half";
    let may = "vector_low ldxp_high ldaxp_low stxp_relaxed ldxp_relaxed casp_does_not_release casp_does_not_acquire \
               lse128_does_not_release lse128_does_not_acquire ldp_relaxed stlxp_then_ldiapp caspl_then_ldp";
    shapes(&scratch, &built("armv8.4-a"), &format!("{never} {need_lse2}"), may, &[]);
    // Even then, the low half of an `ldiapp` comes first.
    shapes(&scratch, &built("armv8.2-a"), "ldiapp_low", need_lse2, &[]);
}

#[test]
fn a_load_into_the_zero_register_does_not_acquire() {
    let Some(scratch) = project(&[ARM_GCC, CLANG]) else { return };
    let options = format!("-a aarch64 --cc {CLANG} --cflags -march=armv8.4-a+lse128+rcpc3");
    let may = "ldar_discarded ldapr_discarded ldaxr_discarded ldaxp_discarded ldiapp_discarded";
    shapes(&scratch, &options, "ldar_kept", may, &[]);
}

#[test]
fn x86s_pairs_are_atomic_if_locked_or_aligned_avx() {
    let Some(scratch) = project(&["x86_64-linux-gnu-gcc"]) else { return };
    let (never, may) =
        ("avx_low avx_high locked_low locked_then_load", "unaligned_form sse unlocked_low store_then_load");
    shapes(&scratch, "-a x86_64", never, may, &[("misaligned", "misaligned atomic access")]);
}

#[test]
fn risc_vs_extensions_order_as_the_manual_says() {
    let (Some(scratch), Some(clang)) = (project(&[RISCV_GCC]), common::clang_22()) else { return };
    let built =
        |more| format!("-a riscv64 --cc {clang} --cflags -march=rv64gc_zacas_zabha_zalasr_zawrs{more}");
    let need_ztso = "amocas_does_not_release amocas_does_not_acquire plain_message amo_then_load";
    let never = "amocas_low amocas_high amocas_ordered zalasr_ordered zalasr_is_rcsc release_then_failure \
                 full_amo_then_load wakes times_out stays_awake";
    let may = "two_loads_high release_then_load store_then_acquire store_then_failure sc_then_load";
    shapes(&scratch, &built(""), never, &format!("{may} {need_ztso}"), &[("oversleeps", HANG)]);
    shapes(&scratch, &built("_ztso"), &format!("{need_ztso} zalasr_is_rcsc"), may, &[]);
}

#[test]
fn an_executable_is_judged_as_what_it_was_built_for() {
    let Some(scratch) = project(&[RISCV_GCC, ARM_GCC]) else { return };
    scratch.write("shapes.h", std::fs::read(crate::cases::source("shapes.h")).unwrap());
    scratch.write("cases.h", "#include <assert.h>\n#define CASE(name) int main(void)\n");
    let plain = "#define STORE(p) (p)->low = 1\n#define LOAD(p) (p)->low\nMESSAGE(t, STORE, LOAD)";
    scratch.write("message.c", format!("#include \"shapes.h\"\n{plain}\n"));
    shell(
        &scratch,
        &format!("{RISCV_GCC} -O1 message.c -o weak && {RISCV_GCC} -O1 -march=rv64gc_ztso message.c -o tso"),
    );
    let judged = |arguments: &str| statuses(&scratch.run(&format!("run {arguments} -e compiled -f json")));
    assert_eq!(judged("weak tso"), "broken ok");
    assert_eq!(judged("weak -a riscv64-ztso"), "ok");
    assert_eq!(judged("message.c -a riscv64,riscv64-ztso --cflags -march=rv64gc"), "broken ok");

    let pair = "#define STORE(p) asm volatile(\"stp %0, %0, [%1]\" :: \"r\"(1l), \"r\"(p))\n\
                #define LOAD(p) ({ u64 a, b; asm volatile(\"ldp %0, %1, [%2]\" : \"=r\"(a), \"=r\"(b) : \"r\"(p)); a + 2 * b; })\n\
                TEARS(t, STORE, LOAD, LOW_ONLY)";
    scratch.write("pair.c", format!("#include \"shapes.h\"\n{pair}\n"));
    let cpus = "--cflags -march=armv8.3-a --cflags -march=armv8.4-a --cflags -mcpu=neoverse-n1 --cflags -mcpu=neoverse-v1";
    assert_eq!(judged(&format!("pair.c -a aarch64 --cc gcc {cpus}")), "broken ok broken ok");
    shell(
        &scratch,
        &format!("{ARM_GCC} -O1 pair.c -o any && {ARM_GCC} -O1 pair.c -Wl,--defsym=__litmus_lse2=1 -o lse2"),
    );
    assert_eq!(judged("any lse2"), "broken ok");
}

#[test]
fn a_tagged_stack_needs_its_tag_and_on_arm_its_release() {
    let Some(scratch) = project(&[ARM_GCC, "x86_64-linux-gnu-gcc", CLANG]) else { return };
    for (arch, flag, expected) in [
        ("x86_64", "-mcx16", "ok broken ok"),
        ("aarch64", "", "ok broken broken"),
        ("aarch64-lse", "", "ok broken broken"),
    ] {
        let forms = [0, 1, 2].map(|bug| format!("--cflags '{flag} -DBUG={bug}'")).join(" ");
        let ran =
            scratch.run(&format!("run tagged-stack.c -a {arch} -e compiled --cc {CLANG} {forms} -f json"));
        assert_eq!(statuses(&ran), expected, "{arch}");
    }
}

/// gcc calls libatomic, which takes a lock on RISC-V and Arm, and has `cmpxchg16b` on x86.
#[test]
fn libatomic_serves_where_no_instruction_does() {
    let Some(scratch) = project(&[ARM_GCC, RISCV_GCC]) else { return };
    let run = "run wide.c -a x86_64,aarch64,riscv64 -e compiled --cc gcc --cflags -DFENCE=memory_order_acq_rel -f json";
    assert_eq!(statuses(&scratch.run(run)), "ok ok ok");
}

/// LLVM issue 62652: with LSE2, a seq_cst load was an `ldp` that could pass the `stlxp` of an earlier update.
#[test]
fn an_older_clang_lets_a_seq_cst_pair_pass_an_update() {
    let Some(scratch) = project(&[ARM_GCC, "clang-14", CLANG]) else { return };
    let run = format!(
        "run wide-load.c -a aarch64 -e compiled --cc clang-14,{CLANG} --cflags -march=armv8.4-a -f json"
    );
    assert_eq!(statuses(&scratch.run(&run)), "broken ok");
}
