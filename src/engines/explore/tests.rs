//! Waits, hangs, bounds and the rest that the property tests in `reference` do not reach.

use std::time::Instant;

use super::{Exploration, Limit, Options, explore};
use crate::base::arch::{Arch, MemoryModel};
use crate::engines::dependency::rests_on_dependency;
use crate::engines::reference::{ReplayError, replay};
use crate::program::Program;
use crate::program::execution::Failure;
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::translate::expand::expand;
use crate::translate::mapping::standard;

const SHARED: &str = "{x: atomic u32, y: atomic u32, z: atomic u32, go: atomic u32, data: plain u32, slot: 'plain u32[2]', \
     w: 'atomic u32[2]'}";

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
        .map(|arch| (standard(program, arch).remove(0), arch.model()));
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

fn everywhere_is(word: &str) -> String {
    [word; 5].join(" ")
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
fn a_turn_that_runs_ahead_is_kept_if_it_may_fail() {
    let run = |turn: &str| {
        let waiter = format!("r = read(x); while (!read(go)) {{ {turn} }} write(y, 1);");
        answers(&[&waiter, "v = read_acquire(y); write(x, v);", "write(go, 1);"], "observe: [x]")
    };
    assert_eq!(run("assert(r == 0);"), "ok fault fault fault ok");
    assert_eq!(run("v = 1 / (1 - r);"), "ok fault fault fault ok");
    assert_eq!(run("assert(r < 2);"), everywhere_is("ok"));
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
    assert_eq!(answers(&[announcer, clearer], "forbid: t1.a == 1 && t1.b == 1"), everywhere_is("forbidden"));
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
    assert_eq!(answers(&[&poller, &format!("{lock} {unlock}")], "forbid: t0.v != 7"), everywhere_is("hang"));
}

#[test]
fn a_lock_is_polled_however_its_loops_are_written() {
    let unlock = "write_release(x, 0);";
    for lock in [
        "while (atomic_exchange(x, 1, acquire)) {}",
        "while (atomic_exchange(x, 1, relaxed)) {} atomic_thread_fence(acquire);",
        "while (atomic_exchange(x, 1, acquire)) { while (read(x)) {} }",
        "do { e = 0; } while (!atomic_compare_exchange_weak(x, e, 1, acquire, relaxed));",
    ] {
        let setter = format!("{lock} data = 7; {unlock}");
        let poller = format!("do {{ {lock} v = data; {unlock} }} while (!v);");
        let rotated = format!("{lock} while (!data) {{ {unlock} {lock} }} {unlock}");
        assert_eq!(
            answers(&[&poller, &rotated, &setter], "forbid: data != 7"),
            everywhere_is("ok"),
            "{lock}"
        );
        let keeps_it = format!("{lock} data = 7;");
        assert_eq!(answers(&[&rotated, &keeps_it], "forbid: data != 7"), everywhere_is("hang"), "{lock}");
    }
}

#[test]
fn a_thread_that_comes_late_to_a_lock_does_not_need_the_polls_before_it() {
    let (lock, unlock) = ("while (atomic_exchange(x, 1, acquire)) {}", "write_release(x, 0);");
    let poller = format!("while (!read(go)) {{ {lock} v = data; {unlock} }} write(y, 1);");
    let setter = format!("{lock} data = 7; {unlock} write(go, 1);");
    assert_eq!(answers(&[&poller, &poller, &setter], "forbid: data != 7"), everywhere_is("ok"));
    // One that only looks at the lock can see an old poll.
    let looker = "write(go, 1); if (read(y)) { v = read(x); }";
    let poller = format!("while (!read(go)) {{ {lock} {unlock} }} write(y, 1);");
    assert_eq!(
        answers(&[&poller, looker], "forbid: t1.v == 1"),
        "forbidden forbidden forbidden forbidden ok"
    );
}

#[test]
fn turns_that_need_each_other_are_explored_and_never_pass() {
    let client = |end: &str| {
        format!(
            "while (!read(go)) {{ write_membarrier(x, 1); while (!read(y)) {{}} write_membarrier(x, 0); \
             while (read(y)) {{}} }} {end} r = read(z);"
        )
    };
    let server = |last: &str| {
        format!(
            "while (read(x) != 2) {{ if (read(x) == 1) {{ write_membarrier(z, 1); write_membarrier(y, 1); \
             while (read(x)) {{}} {last} }} }}"
        )
    };
    let (early, late) = ("write_membarrier(y, 0);", "write_membarrier(z, 0);");
    let run = |end, last: String, timer| answers(&[&client(end), &server(&last), timer], "forbid: t0.r == 1");
    let (end, timer) = ("write_membarrier(x, 2);", "write(go, 1);");
    assert_eq!(run(end, format!("{early} {late}"), timer), everywhere_is("forbidden"));
    assert_eq!(run(end, format!("{late} {early}"), timer), everywhere_is("limit"));
    assert_eq!(run(end, format!("{late} {early}"), "write(go, 0);"), everywhere_is("hang"));
}

#[test]
fn a_race_between_two_waits_is_found() {
    let threads = ["while (!read(go)) { data = 0; }", "while (!read(go)) { r = data; }", "write(go, 1);"];
    assert_eq!(answers(&threads, "observe: [go]"), "race ok ok ok ok");
}

#[test]
fn a_turn_that_puts_a_value_back_can_free_a_later_read() {
    let writer = "atomic_store(w[1], 42, relaxed); write_release(x, 1); write(go, 1);";
    let reader = |order| {
        format!(
            "if (read(x)) {{ while (!read(go)) {{ atomic_exchange(x, 1, {order}); }} p = read(x); \
             v = read(w[p]); }}"
        )
    };
    let run = |order| answers(&[writer, &reader(order)], "forbid: t1.p == 1 && t1.v == 0");
    assert_eq!(run("relaxed"), "forbidden ok forbidden forbidden ok");
    assert_eq!(run("acquire"), "forbidden ok ok ok ok");
}

#[test]
fn a_loop_that_always_ends_is_no_hang() {
    let threads = ["do { write(x, 1); } while (exchange(x, 0) != 1);", "write(x, 0);"];
    assert_eq!(answers(&threads, "observe: [x]"), everywhere_is("ok"));
    let writers = ["while (!read(go)) { write(x, 1); }", "while (!read(go)) { write(x, 2); }"];
    assert_eq!(answers(&writers, "observe: [x]"), everywhere_is("hang"));
}

#[test]
fn a_count_is_left_out_only_if_it_just_backs_off() {
    let spin = |body: &str| {
        answers(&[&format!("d = 1; while (!read(go)) {{ {body} }}"), "write(go, 1);"], "forbid: x == 1")
    };
    for body in [
        "n++;",
        "if (++n > 100) { spin_delay(); n = 0; }",
        "if (++n > 100) { memory_barrier(); }",
        "i = 0; while (i < d) { spin_delay(); i++; } if (d < 4096) { d = d * 2; }",
        "i = d; while (i) { i--; } d = d + 3;",
    ] {
        assert_eq!(spin(body), everywhere_is("ok"), "{body}");
    }
    assert_eq!(spin("if (++n > 3) { write(x, 1); }"), everywhere_is("forbidden"));
    assert_eq!(spin("n++; assert(n < 4);"), everywhere_is("fault"));
    assert_eq!(spin("n++; while (n == 4) {}"), everywhere_is("hang"));
    for body in ["if (++n > 100) { write(x, 1); }", "i = 0; while (i != d + 1) { i = i + 2; } d = d + 3;"] {
        assert_eq!(spin(body), everywhere_is("limit"), "{body}");
    }
}

#[test]
fn a_fence_in_back_off_is_kept_where_it_orders() {
    let side = |own, other| {
        format!(
            "while (i < 1) {{ i++; write({own}, 1); if (++n > 0) {{ memory_barrier(); }} r = read({other}); }}"
        )
    };
    assert_eq!(answers(&[&side("x", "y"), &side("y", "x")], "forbid: t0.r + t1.r == 0"), everywhere_is("ok"));
}

#[test]
fn a_budget_is_never_a_pass() {
    let tickets = program(&["r = atomic_fetch_add(x, 1, relaxed);"; 7], "forbid: t0.r == 9");
    let options = Options { symmetry: false, ..Options::default() };
    let limit =
        |most_steps| explore(&tickets, MemoryModel::Rc11, &Options { most_steps, ..options }).cut_short;
    assert_eq!((limit(Some(5_000)), limit(Some(5_000_000))), (Some(Limit::Timeout), None));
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
    assert_eq!(answers(&withdrawn, "observe: [go]"), everywhere_is("hang"));
    assert_eq!(answers(&["while (1) {}"], "observe: [go]"), everywhere_is("hang"));
    let never_freed = "while (exchange(x, 1)) {}";
    assert_eq!(answers(&[never_freed; 3], "observe: [x]"), everywhere_is("hang"));
}

#[test]
fn a_loop_may_take_exactly_as_many_turns_as_the_bound() {
    let counted = |turns: u32| format!("while (i < {turns}) {{ i = i + 1; write(x, i); }}");
    assert_eq!(answers(&[&counted(16)], "forbid: x != 16"), "ok ok ok ok ok");
    assert_eq!(answers(&[&counted(17)], "forbid: x != 17"), everywhere_is("limit"));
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
