//! Waits, hangs, bounds and the rest that the property tests in `reference` do not reach.

use std::time::Instant;

use super::{Exploration, Limit, Options, explore};
use crate::base::arch::{Arch, MemoryModel};
use crate::engines::execution::Failure;
use crate::engines::reference::{ReplayError, replay};
use crate::program::Program;
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::translate::expand::expand;
use crate::translate::mapping::{rests_on_dependency, standard};

const SHARED: &str =
    "{x: atomic u32, y: atomic u32, z: atomic u32, go: atomic u32, data: plain u32, slot: 'plain u32[2]'}";

/// Threads are named `t0`, `t1` and so on. Under this backend `read` and `write` are relaxed.
fn program(threads: &[&str], condition: &str) -> Program {
    let threads: String =
        threads.iter().enumerate().map(|(index, body)| format!("  t{index}: '{body}'\n")).collect();
    let text = format!("name: test\nshared: {SHARED}\nthreads:\n{threads}{condition}\n");
    let test = Test::parse(Source::new("test.yaml", text)).unwrap_or_else(|error| panic!("{error}"));
    expand(&test, &Backend::find("traditional").unwrap()).unwrap()
}

/// Under RC11 and then each architecture. Every witness must replay.
fn everywhere(program: &Program) -> Vec<Exploration> {
    let machines = [Arch::Riscv64, Arch::Aarch64, Arch::Aarch64Lse, Arch::X86_64]
        .map(|arch| (standard(program, arch).remove(0), arch.isa().model()));
    let run = |(program, model): (Program, MemoryModel)| {
        let found = explore(&program, model, &Options::default());
        found
            .failures
            .iter()
            .for_each(|witness| assert_eq!(replay(&program, model, witness).err(), None, "{model}"));
        found
    };
    [(program.clone(), MemoryModel::Rc11)].into_iter().chain(machines).map(run).collect()
}

/// A word for each of RC11, riscv64, aarch64, aarch64-lse and x86-64.
fn answers(threads: &[&str], condition: &str) -> String {
    let word =
        |found: &Exploration| match (found.failures.first().map(|witness| &witness.failure), found.cut_short)
        {
            (Some(Failure::Forbidden { .. }), _) => "forbidden",
            (Some(Failure::Hang { .. }), _) => "hang",
            (Some(Failure::Race { .. }), _) => "race",
            (Some(Failure::Fault { .. }), _) => "fault",
            (None, Some(_)) => "limit",
            (None, None) => "ok",
        };
    everywhere(&program(threads, condition)).iter().map(word).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_write_overtakes_a_read_unless_it_depends_on_it() {
    let forbid = "forbid: t0.r == 1 && t1.r == 1";
    let other = "r = read(y); memory_barrier(); write(x, 1);";
    assert_eq!(answers(&["r = read(x); write(y, 1);", other], forbid), "ok forbidden forbidden forbidden ok");
    assert_eq!(answers(&["r = read(x); write(y, (r ^ r) + 1);", other], forbid), "ok ok ok ok ok");
    assert_eq!(answers(&["r = read(x); if (r) { write(y, 1); }", other], forbid), "ok ok ok ok ok");
}

#[test]
fn a_write_overtakes_a_read_across_loops_and_assertions() {
    let other = "r = read(y); memory_barrier(); write(x, r); write(go, 1);";
    let counted = "r = read(x); while (i < 3) { i = i + 1; write(z, i); } write(y, 1);";
    assert_eq!(answers(&[counted, other], "forbid: t0.r == 1"), "ok forbidden forbidden forbidden ok");
    let waiting = "r = read(x); while (!read(z)) {} write(y, 1);";
    assert_eq!(
        answers(&[waiting, other, "write(z, 1);"], "forbid: t0.r == 1"),
        "ok forbidden forbidden forbidden ok"
    );
    assert_eq!(
        answers(&["assert(read(x) == 0); write(y, 1);", other], "observe: [x]"),
        "ok fault fault fault ok"
    );
}

#[test]
fn a_value_that_a_waiting_turn_takes_back_can_be_seen() {
    let toggler = "while (!read(go)) { write(x, 1); write(x, 0); } write(y, 1);";
    let after = "write(go, 1); if (read(y)) { a = read(x); b = read(x); c = read(x); }";
    let weak = "forbidden forbidden forbidden forbidden ok";
    assert_eq!(answers(&[toggler, after], "forbid: t1.a == 1 && t1.b == 0 && t1.c == 1"), weak);
    assert_eq!(answers(&[toggler, after], "forbid: x == 1"), "ok ok ok ok ok");
}

#[test]
fn a_write_can_come_between_two_equal_writes_of_a_wait() {
    let announcer = "while (!read(go)) { write(x, 1); }";
    let clearer = "a = read(x); write(x, 2); b = read(x); write(go, 1);";
    assert_eq!(answers(&[announcer, clearer], "forbid: t1.a == 1 && t1.b == 1"), ["forbidden"; 5].join(" "));
    assert_eq!(answers(&[announcer, clearer], "forbid: t1.b == 0"), "ok ok ok ok ok");
}

#[test]
fn polling_under_a_lock_is_a_wait() {
    let (lock, unlock) = ("while (exchange(x, 1)) {}", "write_release(x, 0);");
    let poller = format!("do {{ {lock} v = data; {unlock} }} while (!v);");
    assert_eq!(
        answers(&[&poller, &format!("{lock} data = 7; {unlock}")], "forbid: t0.v != 7"),
        "ok ok ok ok ok"
    );
    assert_eq!(answers(&[&poller, &format!("{lock} {unlock}")], "forbid: t0.v != 7"), ["hang"; 5].join(" "));
}

#[test]
fn a_race_in_a_waiting_turn_is_found() {
    let waiter = "while (!read(go)) { r = data; } write(y, 1);";
    assert_eq!(
        answers(&[waiter, "write(go, 1); if (read(y)) { data = 1; }"], "observe: [y]"),
        "race ok ok ok ok"
    );
}

#[test]
fn hangs_need_the_latest_value() {
    assert_eq!(answers(&["while (!read(go)) {}", "write(go, 1);"], "observe: [go]"), "ok ok ok ok ok");
    let withdrawn = ["while (!read(go)) {}", "write(go, 1); write(go, 0);"];
    assert_eq!(answers(&withdrawn, "observe: [go]"), ["hang"; 5].join(" "));
    assert_eq!(answers(&["while (1) {}"], "observe: [go]"), ["hang"; 5].join(" "));
    let never_freed = "while (exchange(x, 1)) {}";
    assert_eq!(answers(&[never_freed; 3], "observe: [x]"), ["hang"; 5].join(" "));
}

#[test]
fn a_loop_may_take_exactly_as_many_turns_as_the_bound() {
    let counted = |turns: u32| format!("while (i < {turns}) {{ i = i + 1; write(x, i); }}");
    assert_eq!(answers(&[&counted(16)], "forbid: x != 16"), "ok ok ok ok ok");
    assert_eq!(answers(&[&counted(17)], "forbid: x != 17"), ["limit"; 5].join(" "));
}

#[test]
fn long_executions_move_to_larger_sets_and_then_to_a_limit() {
    let nested =
        |inner| format!("while (i < 16) {{ i = i + 1; j = 0; while (j < 16) {{ j = j + 1; {inner} }} }}");
    let run =
        |inner| explore(&program(&[&nested(inner)], "observe: [x]"), MemoryModel::Rc11, &Options::default());
    let fits = run("atomic_fetch_add(x, 1, relaxed);".to_owned());
    assert_eq!((fits.cut_short, &fits.outcomes[0].values[..]), (None, &[256][..]));
    assert_eq!(run("fetch_add(x, 1);".repeat(3)).cut_short, Some(Limit::Events(2048)));
}

#[test]
fn a_deadline_is_never_a_pass() {
    let options = Options { deadline: Some(Instant::now()), ..Options::default() };
    let found = explore(&program(&["write(x, 1);"], "forbid: x == 1"), MemoryModel::Rc11, &options);
    assert_eq!(found.cut_short, Some(Limit::Timeout));
}

#[test]
fn identical_threads_are_explored_once() {
    let counter = program(&["atomic_fetch_add(x, 1, relaxed);"; 5], "observe: [x]");
    let executions = |symmetry| {
        explore(&counter, MemoryModel::Rc11, &Options { symmetry, ..Options::default() }).executions
    };
    assert_eq!((executions(true), executions(false)), (1, 120));
}

#[test]
fn the_result_does_not_depend_on_the_number_of_cores() {
    let tickets = program(&["r = atomic_fetch_add(x, 1, relaxed);"; 7], "forbid: t0.r == 3 && t6.r == 1");
    let on = |cores| {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(cores).build().unwrap();
        pool.install(|| {
            explore(&tickets, MemoryModel::Rc11, &Options { symmetry: false, ..Options::default() })
        })
    };
    let alone = on(1);
    assert_eq!((alone.executions, alone.outcomes.len(), alone.failures.len()), (5040, 42, 1));
    assert_eq!(on(4), alone);
}

#[test]
fn a_pass_that_needs_a_dependency_says_so() {
    let rests = |threads: &[&str], condition| {
        rests_on_dependency(&program(threads, condition), Arch::Riscv64, &Options::default())
    };
    let producer = "slot[1] = 42; write_release(x, 1);";
    assert!(rests(&[producer, "p = read(x); if (p) { assert(slot[p] == 42); }"], "observe: [x]"));
    assert!(!rests(&[producer, "p = read_acquire(x); if (p) { assert(slot[p] == 42); }"], "observe: [x]"));

    let (other, forbid) = ("r = read_acquire(y); write(x, 1);", "forbid: t0.r == 1 && t1.r == 1");
    assert!(rests(&["r = read(x); if (r) { write(y, 1); } else { write(y, 1); }", other], forbid));
    assert!(!rests(&["r = read_acquire(x); if (r) { write(y, 1); } else { write(y, 1); }", other], forbid));
}

#[test]
fn a_witness_that_is_not_true_does_not_replay() {
    let buffering =
        program(&["write(x, 1); r = read(y);", "write(y, 1); r = read(x);"], "forbid: t0.r + t1.r == 0");
    let mut witness = explore(&buffering, MemoryModel::Rc11, &Options::default()).failures.remove(0);
    assert_eq!(
        replay(&buffering, MemoryModel::Sc, &witness).err(),
        Some(ReplayError::Inconsistent(MemoryModel::Sc))
    );
    witness.failure = Failure::Race { first: 0, second: 3 };
    assert_eq!(replay(&buffering, MemoryModel::Rc11, &witness).err(), Some(ReplayError::NoFailure));
    witness.execution.events.remove(0);
    assert_eq!(replay(&buffering, MemoryModel::Rc11, &witness).err(), Some(ReplayError::Diverges(0)));
}
