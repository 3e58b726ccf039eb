//! The suite catches a header that is wrong only off its usual path.

use crate::common::{Scratch, missing};

const PRELUDE: &str = r#"
#define MB() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define PEEK(x) (*(volatile __typeof__(*(x)) *)(x))
#define CAS(x, old, new) __atomic_compare_exchange_n(x, old, new, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)
#define ADD(x, v) __atomic_fetch_add(x, v, __ATOMIC_RELAXED)
#define OR(x, v) __atomic_fetch_or(x, v, __ATOMIC_RELAXED)
"#;

/// The test fails when `BUG` in the operation's C is the first of `bug`, and passes when it is the second.
#[track_caller]
fn catches(test: &str, arch: &str, operation: &str, body: &str, bug: [&str; 2]) {
    if missing(&[&format!("{arch}-linux-gnu-gcc")]) {
        return;
    }
    let scratch = Scratch::new();
    for (text, code) in bug.into_iter().zip([1, 0]) {
        let body = body.replace("BUG", text);
        let ops = format!("    init(x, v): '*x = v;'\n    {operation}: {body:?}\n");
        scratch.write("b.yaml", format!("name: b\nc:\n  code: {PRELUDE:?}\n  ops:\n{ops}"));
        scratch.run(&format!("run {test} -b b.yaml -a {arch} -e compiled --cc gcc")).exits(code);
    }
}

#[test]
fn an_operand_that_takes_a_path_with_no_fence() {
    let unordered_if = |test, operation, update: &str, condition| {
        let body = format!("if (BUG) return {update}; MB(); {{type}} old = {update}; MB(); return old;");
        catches(test, "riscv64", operation, &body, [condition, "0"]);
    };
    unordered_if("fetch-or-after.contended", "fetch_or(x, v)", "OR(x, v)", "!__builtin_constant_p(v)");
    unordered_if("fetch-add-after.contended", "fetch_add(x, v)", "ADD(x, v)", "(int64_t)v < 0");
    let set = "OR(x, ({type})1 << v) >> v & 1";
    unordered_if("test-and-set-bit-after.contended", "test_and_set_bit(x, v)", set, "v >= 32");
    let swap = "MB(); {type} old = __atomic_exchange_n(x, v, __ATOMIC_RELAXED); if (BUG) MB(); return old;";
    catches("exchange-after.contended", "aarch64", "exchange(x, v)", swap, ["v || !old", "1"]);
}

#[test]
fn a_retry_with_no_fence() {
    let retries = |test, operation, body| catches(test, "aarch64", operation, body, ["", "MB();"]);
    let after = "MB(); {type} old = PEEK(x); if (CAS(x, &old, old + v)) { MB(); return old; } \
                 old = ADD(x, v); BUG return old;";
    retries("fetch-add-after.contended", "fetch_add(x, v)", after);
    retries("fetch-add-acquire-handover.contended", "fetch_add_acquire(x, v)", after);
    let before = "{type} old = PEEK(x); \
                  if (__atomic_compare_exchange_n(x, &old, old + v, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED)) \
                  return old; BUG return ADD(x, v);";
    retries("fetch-add-release-handover.contended", "fetch_add_release(x, v)", before);
    let advance = "MB(); {type} old = PEEK(x); if (old >= v) { MB(); return old; } \
                   while (old < v) if (CAS(x, &old, v)) { MB(); return v; } BUG return old;";
    retries("monotonic-advance-handover.overtaken", "monotonic_advance(x, v)", advance);
}

#[test]
fn an_update_that_gives_up() {
    let body = "{type} old = PEEK(x); BUG (!CAS(x, &old, old ^ v) && !CAS(x, &old, old ^ v)) {} return old;";
    catches("fetch-xor-relaxed-values.retries", "aarch64", "fetch_xor_relaxed(x, v)", body, ["if", "while"]);
}

#[test]
fn a_special_value_that_is_stored_in_halves() {
    let body = "if ({bits} == 64 && BUG) { PEEK((uint32_t *)x) = v; PEEK((uint32_t *)x + 1) = v; } \
                else PEEK(x) = v;";
    for condition in ["v == 0", "v + 1 == 0"] {
        catches("read-write-values.special", "aarch64", "write(x, v)", body, [condition, "0"]);
    }
}

#[test]
fn a_wrong_result_in_the_last_byte_of_a_word() {
    let body = "if ({bits} > 16) return OR(x, ({type})1 << v) >> v & 1; \
                unsigned bit = ((uintptr_t)x & 3) * 8 + v; \
                return (OR((uint32_t *)((uintptr_t)x & ~3ul), 1u << bit) >> bit & 1) && BUG;";
    let (test, operation) = ("test-and-set-bit-relaxed-values.edges.u8", "test_and_set_bit_relaxed(x, v)");
    catches(test, "riscv64", operation, body, ["bit < 24", "1"]);
}

#[test]
fn assembly_that_does_not_say_what_it_touches() {
    let swap = r#"uint64_t old; __asm__ volatile("amoswap.d %0,%2,(%1)" : "=r"(old) : "r"(x), "r"(v) BUG);
                  return old;"#;
    let test = "exchange-relaxed-values.init.u64";
    catches(test, "riscv64", "exchange_relaxed_u64(x, v)", swap, ["", r#": "memory""#]);
    let compare = r#"uint64_t old, want = *e; uint32_t failed;
        __asm__ volatile("1: ldxr %0,%2; cmp %0,%3; b.ne 2f; stxr %w1,%4,%2; cbnz %w1,1b; 2:"
            : "=&r"(old), "=&r"(failed), "+Q"(*x) : "r"(want), "r"(v) : "memory" BUG);
        *e = old; return old == want;"#;
    let test = "compare-exchange-relaxed-values.flags.u64";
    catches(test, "aarch64", "compare_exchange_relaxed_u64(x, e, v)", compare, ["", r#", "cc""#]);
}

#[test]
fn an_update_that_is_atomic_only_with_a_constant() {
    let body = "if (BUG) return ADD(x, v); {type} old = PEEK(x); PEEK(x) = old + v; return old;";
    let bug = ["__builtin_constant_p(v)", "1"];
    catches("fetch-add-relaxed-values.retries", "aarch64", "fetch_add_relaxed(x, v)", body, bug);
}

#[test]
fn a_failed_compare_and_swap_that_loads_again() {
    let (test, operation) = ("compare-exchange-relaxed-values.reread", "compare_exchange_relaxed(x, e, v)");
    catches(test, "aarch64", operation, "if (CAS(x, e, v)) return 1; BUG return 0;", ["*e = PEEK(x);", ""]);
}

#[test]
fn a_store_of_the_same_value_with_no_fence() {
    let (body, bug) = ("if (BUG) return; MB(); PEEK(x) = v; MB();", ["PEEK(x) == v", "0"]);
    catches("write-membarrier-across.idle", "aarch64", "write_membarrier(x, v)", body, bug);
}

#[test]
fn a_delay_that_overwrites_a_register() {
    let (body, bug) = (r#"__asm__ volatile("mov x3, 0" ::: BUG);"#, [r#""cc""#, r#""x3""#]);
    catches("spin-delay-returns.registers", "aarch64", "spin_delay()", body, bug);
}

#[test]
fn gcc_12s_compare_and_swap_counts_against_a_users_c_alone() {
    if missing(&["riscv64-linux-gnu-gcc-12", "clang-19"]) {
        return;
    }
    let scratch = Scratch::new();
    let ops = "compare_exchange_relaxed(x, e, v): return CAS(x, e, v);";
    scratch.write("b.yaml", format!("name: b\nc:\n  code: {PRELUDE:?}\n  ops:\n    {ops}\n"));
    let run = |more: &str| scratch.run(&format!("run -a riscv64 -e compiled {more}"));
    run("-t own-c -b b.yaml --cc gcc-12").exits(1).prints("compare-exchange-relaxed-values.cut");
    run("-t own-c -b b.yaml --cc clang-19").exits(0);
    run("-t own-c -b traditional --cc gcc-12").exits(4).complains("offers nothing");
    run("compare-exchange-values.cut -b traditional --cc gcc-12").exits(1);
}
