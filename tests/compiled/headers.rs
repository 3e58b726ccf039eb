//! Backends that wrap a header: the built-in ones, and a user's own.

use crate::common::{Scratch, missing};
use crate::{ARM_GCC, RISCV_GCC, statuses};

const POSTGRES: &str = "/usr/include/postgresql/15/server/port/atomics.h";

/// Two threads each publish with `compare_exchange` and then `read` the other's word.
fn handoff(width: &str) -> String {
    let thread = |own, other| format!("'compare_exchange({own}, zero, 1); r = read({other});'");
    let threads = format!("threads: {{ a: {}, b: {} }}", thread("x", "y"), thread("y", "x"));
    format!(
        "name: handoff-{width}\nshared: {{ x: atomic {width}, y: atomic {width} }}\n{threads}\nforbid: a.r + b.r == 0\n"
    )
}

#[test]
fn postgres_compare_exchange_is_no_full_barrier() {
    if missing(&[POSTGRES, RISCV_GCC, ARM_GCC, "clang-19"]) {
        return;
    }
    let scratch = Scratch::new();
    let ran = scratch.run(
        "run compare-exchange-after -b postgres -a riscv64,aarch64,aarch64-lse -e compiled --format json",
    );
    assert_eq!(statuses(&ran.exits(1)), ["broken", "broken", "ok"]);
    scratch.write("narrow.yaml", handoff("u32"));
    scratch.write("wide.yaml", handoff("u64"));
    let ran = scratch.run("run narrow.yaml wide.yaml -b postgres -a riscv64 -e compiled --format json");
    assert_eq!(statuses(&ran), ["broken", "ok"]);
}

#[test]
fn show_makes_plain_that_a_wide_postgres_read_is_a_compare_and_swap_on_riscv() {
    if missing(&[POSTGRES, RISCV_GCC]) {
        return;
    }
    let ran = Scratch::new()
        .run("show --compiled read -b postgres,traditional -a riscv64")
        .exits(0)
        .prints(POSTGRES);
    let (narrow, wide) = ran.stdout.split_once("read u64").unwrap();
    assert!(!narrow.contains("compare-and-swap") && !narrow.contains("not a load"), "{narrow}");
    assert!(["compare-and-swap", "not a load", "lr.d"].iter().all(|text| wide.contains(text)), "{wide}");
}

/// The installed ck_md.h says TSO on an x86 host, which would leave these barriers empty.
#[test]
fn ck_and_urcu_are_checked_with_the_targets_code() {
    if missing(&["/usr/include/ck_pr.h", "/usr/share/doc/liburcu-dev", RISCV_GCC, ARM_GCC]) {
        return;
    }
    let scratch = Scratch::new();
    let run = |tests: &str| {
        statuses(
            &scratch.run(&format!("run {tests} -b ck,urcu -a aarch64,riscv64 -e compiled --format json")),
        )
    };
    assert_eq!(run("message-passing store-buffering"), ["ok"; 8]);
}

#[test]
fn an_operation_that_a_header_lacks_skips_the_test() {
    if missing(&["/usr/share/doc/liburcu-dev", RISCV_GCC]) {
        return;
    }
    let ran = Scratch::new()
        .run("run read-membarrier-before message-passing -b urcu -a riscv64 -e compiled --format json");
    assert_eq!(statuses(&ran), ["skipped", "ok"]);
    ran.exits(0).prints("backend `urcu` has no `read_membarrier`");
}

/// A project with the backend `mine.yaml`, whose header has this barrier and this body for a swap.
pub(crate) fn project(barrier: &str, swap: &str) -> Scratch {
    let scratch = Scratch::new();
    write_header(&scratch, barrier, swap);
    let backend = "name: mine\nc:\n  include_dirs: [include]\n  includes: [mine.h]\n  types: { u32: unsigned, u64: unsigned long }\n  ops:\n    \
        read(x): return *(volatile {type} *)x;\n    write(x, v): '*(volatile {type} *)x = v;'\n    \
        exchange_u32(x, v): return swap(x, v);\n    memory_barrier(): barrier();\n";
    scratch.write("mine.yaml", backend);
    scratch
}

fn write_header(scratch: &Scratch, barrier: &str, swap: &str) {
    let barrier = format!("#define barrier() __asm__ volatile(\"{barrier}\" ::: \"memory\")");
    scratch.write(
        "include/mine.h",
        format!("{barrier}\nstatic inline unsigned swap(unsigned *x, unsigned v) {{ {swap} }}\n"),
    );
}

pub(crate) const SWAP: &str = "return __atomic_exchange_n(x, v, __ATOMIC_SEQ_CST);";

#[test]
fn a_changed_header_is_built_again() {
    if missing(&[RISCV_GCC]) {
        return;
    }
    let scratch = project("fence rw,rw", SWAP);
    let run = || scratch.run("run store-buffering -b mine.yaml -a riscv64");
    run().exits(0);
    write_header(&scratch, "fence rw,w", SWAP);
    run().exits(1);
    write_header(&scratch, "ecall", SWAP);
    run().exits(3).prints("ecall").prints("not modelled");
}

#[test]
fn doctor_finds_a_lock_and_the_need_for_libatomic() {
    if missing(&[RISCV_GCC]) {
        return;
    }
    let with_a_lock = "static int the_lock; while (__sync_lock_test_and_set(&the_lock, 1)) {} \
        unsigned old = *x; *x = v; __sync_lock_release(&the_lock); return old;";
    let scratch = project("fence rw,rw", with_a_lock);
    scratch.run("doctor -b mine.yaml -a riscv64").exits(1).prints("LOCKED").complains("the_lock");
    let ran = scratch.run("doctor -b stdatomic -a riscv64 --cc gcc-12").exits(0).prints("needed for u8, u16");
    assert_eq!(ran.stdout.matches("lock-free").count(), 4, "{}", ran.stdout);
}
