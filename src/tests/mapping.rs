//! What each target allows and forbids, where the targets differ.

use itertools::Itertools;

use crate::base::arch::{Arch, Isa, MemoryModel};
use crate::engines::explore::{Options, explore};
use crate::program::{Order, Program};
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::translate::expand::expand;
use crate::translate::mapping::{fence, standard};

fn program(bits: u32, threads: &[&str], forbid: &str) -> Program {
    let threads = threads.iter().zip('a'..).map(|(code, name)| format!("  {name}: |\n    {code}\n")).join("");
    let shared = format!("{{x: atomic u{bits}, y: atomic u{bits}, pair: 'atomic u{bits}[2]'}}");
    let text = format!("name: t\nshared: {shared}\nthreads:\n{threads}forbid: '{forbid}'\n");
    expand(&Test::parse(Source::new("t.yaml", text)).unwrap(), &Backend::find("stdatomic").unwrap()).unwrap()
}

/// Thread `b` is `code` with `x` and `y` swapped.
fn mirrored(bits: u32, code: &str, forbid: &str) -> Program {
    let other = code.replace("(x", "(_").replace("(y", "(x").replace("(_", "(y");
    program(bits, &[code, &other], forbid)
}

/// The targets on which it fails, after `c11` if it does there. Every search must be complete.
fn broken_on(program: &Program) -> String {
    let fails = |program: &Program, model| {
        let found = explore(program, model, &Options::default());
        assert_eq!(found.cut_short, None);
        !found.failures.is_empty()
    };
    let on = |arch: &&Arch| standard(program, **arch).iter().any(|code| fails(code, arch.model()));
    let c11 = fails(program, MemoryModel::Rc11).then(|| "c11".to_owned());
    c11.into_iter().chain(Arch::ALL.iter().filter(on).map(Arch::to_string)).join(" ")
}

fn listing(bits: u32, code: &str, arch: Arch) -> Vec<String> {
    let programs = standard(&program(bits, &[code], "x == 9"), arch);
    programs.iter().map(|program| program.listing.join("; ")).collect()
}

const BOTH_0: &str = "a.r == 0 && b.r == 0";
const BOTH_1: &str = "a.r == 1 && b.r == 1";

#[test]
fn only_rcpc_lets_an_acquire_load_pass_a_release_store_on_arm() {
    let buffering = |store, load| {
        broken_on(&mirrored(32, &format!("atomic_store(x, 1, {store}); r = atomic_load(y, {load});"), BOTH_0))
    };
    assert_eq!(buffering("release", "acquire"), "c11 x86_64 riscv64 aarch64-rcpc riscv64-llsc");
    assert_eq!(buffering("seq_cst", "acquire"), "c11 aarch64-rcpc");
    assert_eq!(buffering("seq_cst", "seq_cst"), "");
}

#[test]
fn the_release_fence_of_rcpc_orders_all_but_a_store_before_a_load() {
    let fenced = |order| {
        let code = format!("write(x, 1); atomic_thread_fence({order}); r = atomic_load(y, relaxed);");
        broken_on(&mirrored(32, &code, BOTH_0))
    };
    assert_eq!(fenced("release"), "c11 x86_64 riscv64 aarch64-rcpc riscv64-llsc");
    assert_eq!(fenced("acq_rel"), "c11 x86_64 riscv64 riscv64-llsc");
    let passing = ["write(x, 1); write_barrier(); write(y, 1);", "f = read_acquire(y); r = read_acquire(x);"];
    assert_eq!(broken_on(&program(32, &passing, "b.f == 1 && b.r == 0")), "");
    let load_then_store = "r = atomic_load(x, relaxed); write_barrier(); write(y, 1);";
    assert_eq!(broken_on(&mirrored(32, load_then_store, BOTH_1)), "");
}

#[test]
fn a_later_load_passes_an_update_wherever_that_is_a_loop() {
    let after = |bits| broken_on(&mirrored(bits, "exchange(x, 1); r = atomic_load(y, relaxed);", BOTH_0));
    for bits in [8, 16] {
        assert_eq!(after(bits), "c11 aarch64 aarch64-outline riscv64 riscv64-llsc");
    }
    for bits in [32, 64] {
        assert_eq!(after(bits), "c11 aarch64 aarch64-outline riscv64-llsc");
    }
    for bits in [8, 64] {
        assert_eq!(broken_on(&mirrored(bits, "exchange(x, 1); r = read(y);", BOTH_0)), "");
    }
}

#[test]
fn a_narrow_update_on_riscv_is_word_sized_and_keeps_its_neighbour() {
    assert_eq!(listing(8, "fetch_add(x, 1)", Arch::Riscv64), ["lr.w.aqrl; sc.w.rl; bnez"]);
    assert_eq!(listing(16, "compare_exchange(x, 0, 1)", Arch::Riscv64), ["lr.w.aqrl; bne; sc.w.rl; bnez"]);
    assert_eq!(listing(8, "fetch_or(x, 1)", Arch::Riscv64), ["lr.w.aqrl; sc.w.rl; bnez", "amoor.w.aqrl"]);
    assert_eq!(listing(64, "atomic_fetch_or(x, 1, acq_rel)", Arch::Riscv64Llsc), ["lr.d.aq; sc.d.rl; bnez"]);
    let neighbours = ["fetch_sub(pair[0], 1);", "write(pair[1], 7);"];
    assert_eq!(broken_on(&program(8, &neighbours, "pair[0] != 255 || pair[1] != 7")), "");
}

#[test]
fn a_later_store_passes_a_narrow_update_that_clang_makes_an_amo() {
    let breaks_riscv = |(update, operand)| {
        let code = format!("v = 0; r = atomic_{update}(x, {operand}, relaxed); write(y, 1);");
        broken_on(&mirrored(8, &code, BOTH_1)).split(' ').contains(&"riscv64")
    };
    let widened =
        [("fetch_or", "2"), ("exchange", "0"), ("exchange", "v"), ("fetch_add", "0"), ("fetch_sub", "v")];
    assert_eq!(widened.map(breaks_riscv), [true; 5]);
    assert_eq!([("exchange", "2"), ("fetch_add", "2")].map(breaks_riscv), [false; 2]);
}

#[test]
fn a_weak_compare_and_swap_fails_spuriously_in_c11_and_with_exclusives() {
    let once = |name, forbid| {
        broken_on(&program(32, &[&format!("e = 0; r = {name}(x, e, 1, acq_rel, acquire);")], forbid))
    };
    let weak = "atomic_compare_exchange_weak";
    assert_eq!(once(weak, "!a.r"), "c11 aarch64 aarch64-outline riscv64 riscv64-llsc");
    assert_eq!(once("atomic_compare_exchange_weak_explicit", "!a.r"), once(weak, "!a.r"));
    assert_eq!(once("atomic_compare_exchange_strong", "!a.r"), "");
    assert_eq!(once(weak, "a.r != x || a.e != 0"), "");
    assert_eq!(once(weak, "a.r").split(' ').count(), 1 + Arch::ALL.len());
    assert_eq!(listing(32, &format!("{weak}(x, 0, 1, acquire, relaxed)"), Arch::Aarch64Lse), ["casa"]);
}

#[test]
fn a_spurious_failure_has_the_order_of_a_failure() {
    let handover = |failure| {
        let reader = format!(
            "e = 1; won = atomic_compare_exchange_weak(y, e, 2, acquire, {failure}); r = read_acquire(x);"
        );
        let threads = ["write(x, 1); write_release(y, 1);", &reader];
        broken_on(&program(32, &threads, "!b.won && b.e == 1 && b.r == 0"))
    };
    assert_eq!([handover("relaxed"), handover("acquire")], ["c11", ""]);
    let load_then_store = "r = 5; atomic_compare_exchange_weak(x, r, 2, relaxed, relaxed); write(y, 1);";
    assert_eq!(broken_on(&mirrored(32, load_then_store, BOTH_1)), "aarch64-lse aarch64-outline aarch64-rcpc");
}

#[test]
fn a_retry_loop_around_a_weak_compare_and_swap_ends_unless_it_can_never_succeed() {
    let add = "while (!atomic_compare_exchange_weak(x, e, e + 1, relaxed, relaxed)) {}";
    assert_eq!(broken_on(&program(32, &[add, add], "x != 2")), "");
    let never = "while (!atomic_compare_exchange_weak(x, 5, 1, relaxed, relaxed)) {}";
    assert_eq!(broken_on(&program(32, &[never], "x == 9")).split(' ').count(), 1 + Arch::ALL.len());
}

#[test]
fn a_fence_alone_is_one_instruction_or_none() {
    let spelt = |isa| {
        [Order::Acquire, Order::Release, Order::SeqCst]
            .map(|order| fence(isa, order).map_or("-".to_owned(), |(_, text)| text))
    };
    assert_eq!(spelt(Isa::X86_64), ["-", "-", "mfence"]);
    assert_eq!(spelt(Isa::Aarch64), ["dmb ishld", "dmb ish", "dmb ish"]);
    assert_eq!(spelt(Isa::Riscv64), ["fence r,rw", "fence rw,w", "fence rw,rw"]);
}
