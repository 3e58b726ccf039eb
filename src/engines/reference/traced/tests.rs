//! Traces written out by hand: each replays as it is, and is refused once it is tampered with.

use super::replay;
use crate::base::arch::MemoryModel::{self, Armv8, Rc11, Rvwmo, Tso};
use crate::engines::reference::ReplayError::{self, Inconsistent, Malformed, NoFailure, Strays};
use crate::engines::unfold::{Access, Action, Awaited, Crash, Event, Failure, Form, Strand, Trace, Waiter};
use crate::program::Order::{self, Acquire, Plain, Relaxed, Release};
use crate::program::{Fence, Width};

const X: u64 = 8;
const Y: u64 = 16;

fn access(address: u64, value: u64, order: Order) -> Access {
    Access { address, width: Width::U32, value, freed: false, order, form: Form::Ordinary, continues: false }
}

fn load(address: u64, value: u64, order: Order, from: Option<usize>) -> Action {
    Action::Read { access: access(address, value, order), from }
}

/// The value is its position too.
fn store(address: u64, value: u64, order: Order) -> Action {
    Action::Write { access: access(address, value, order), position: value as usize }
}

fn changed(mut action: Action, change: impl Fn(&mut Access)) -> Action {
    if let Action::Read { access, .. } | Action::Write { access, .. } = &mut action {
        change(access);
    }
    action
}

/// Its last thread aborts.
fn trace(threads: Vec<Vec<Action>>) -> Trace {
    let strand = Strand { function: 0, is_process: false, stack: 0..0, thread_local: 0..0 };
    let event = |thread, action| Event {
        thread,
        calls: Vec::new(),
        frames: Vec::new(),
        calls_made: 0,
        library: None,
        action,
        address_from: Vec::new(),
        data_from: Vec::new(),
        control_from: Vec::new(),
    };
    Trace {
        threads: vec![strand; threads.len()],
        failure: crash(threads.len() - 1, None),
        events: (0..)
            .zip(threads)
            .flat_map(|(thread, own)| own.into_iter().map(move |it| event(thread, it)))
            .collect(),
        blocks: Vec::new(),
        output: String::new(),
        strays: None,
    }
}

fn crash(thread: usize, event: Option<usize>) -> Failure {
    Failure::Crash { thread, calls: Vec::new(), crash: Crash::Abort, event, address: None }
}

fn refusal(trace: &Trace, model: MemoryModel) -> Option<ReplayError> {
    replay(trace, model).err()
}

/// The reader sees the flag, and misses the data.
fn stale(publish: Order, consume: Order) -> Trace {
    trace(vec![
        vec![store(X, 1, Relaxed), store(Y, 1, publish)],
        vec![load(Y, 1, consume, Some(1)), load(X, 0, Relaxed, None)],
    ])
}

#[test]
fn a_reordering_replays_only_where_the_model_allows_it() {
    for model in [Rc11, Armv8, Rvwmo] {
        for (publish, consume) in [(Relaxed, Relaxed), (Release, Relaxed), (Relaxed, Acquire)] {
            let replayed = replay(&stale(publish, consume), model).unwrap();
            assert_eq!(replayed.knots().collect::<Vec<_>>(), [[0, 1, 2, 3]]);
        }
        assert_eq!(refusal(&stale(Release, Acquire), model), Some(Inconsistent(model)));
    }
    assert_eq!(refusal(&stale(Relaxed, Relaxed), Tso), Some(Inconsistent(Tso)));

    let mut dependent = stale(Release, Relaxed);
    dependent.events[3].control_from = vec![2];
    assert_eq!(refusal(&dependent, Rvwmo), None);
    dependent.events[3].address_from = vec![2];
    assert_eq!(refusal(&dependent, Rvwmo), Some(Inconsistent(Rvwmo)));
}

#[test]
fn store_buffering_needs_a_fence_in_both_threads_to_be_refused() {
    let buffered = |fences: [Fence; 2]| {
        let thread = |own, other, fence| {
            vec![store(own, 1, Relaxed), Action::Fence(fence), load(other, 0, Relaxed, None)]
        };
        refusal(&trace(vec![thread(X, Y, fences[0]), thread(Y, X, fences[1])]), Tso)
    };
    assert_eq!(buffered([Fence::FULL, Fence::Compiler]), None);
    assert_eq!(buffered([Fence::FULL; 2]), Some(Inconsistent(Tso)));
}

#[test]
fn events_that_do_not_fit_together_are_refused() {
    let tampered = |event: usize, action| {
        let mut trace = stale(Relaxed, Relaxed);
        trace.events[event].action = action;
        refusal(&trace, Rvwmo)
    };
    for forged in [load(Y, 2, Relaxed, Some(1)), load(Y, 1, Relaxed, Some(0)), load(Y, 1, Relaxed, Some(9))] {
        assert_eq!(tampered(2, forged), Some(Malformed(2)));
    }
    assert_eq!(tampered(2, load(X, 7, Relaxed, None)), Some(Malformed(3)));
    assert_eq!(tampered(0, store(X, 2, Relaxed)), Some(Malformed(0)));
    assert_eq!(tampered(0, Action::Join { thread: 2 }), Some(Malformed(0)));
    assert_eq!(refusal(&Trace { strays: Some(1), ..stale(Relaxed, Relaxed) }, Rvwmo), Some(Strays(1)));
}

#[test]
fn two_updates_cannot_see_the_same_value() {
    let both = |form| {
        let add = |value| {
            [load(X, 0, Relaxed, None), store(X, value, Relaxed)].map(|it| changed(it, |it| it.form = form))
        };
        refusal(&trace(vec![add(1).into(), add(2).into()]), Armv8)
    };
    assert_eq!(
        [Form::Ordinary, Form::Amo, Form::Exclusive].map(both),
        [None, Some(Inconsistent(Armv8)), Some(Inconsistent(Armv8))]
    );
}

#[test]
fn a_new_thread_sees_what_came_before_it() {
    let (write, spawn, miss) =
        (store(X, 1, Relaxed), Action::Spawn { thread: 1 }, vec![load(X, 0, Relaxed, None)]);
    for model in [Rc11, Tso, Armv8, Rvwmo] {
        assert_eq!(refusal(&trace(vec![vec![spawn.clone(), write.clone()], miss.clone()]), model), None);
        let late = trace(vec![vec![write.clone(), spawn.clone()], miss.clone()]);
        assert_eq!(refusal(&late, model), Some(Inconsistent(model)));
    }
}

#[test]
fn a_race_must_be_one() {
    let race = |consume, data| {
        let threads = vec![
            vec![store(X, 1, data), store(Y, 1, Release)],
            vec![load(Y, 1, consume, Some(1)), load(X, 1, data, Some(0))],
        ];
        refusal(&Trace { failure: Failure::Race { first: 0, second: 3 }, ..trace(threads) }, Rc11)
    };
    assert_eq!(
        [race(Relaxed, Plain), race(Acquire, Plain), race(Relaxed, Relaxed)],
        [None, Some(NoFailure), Some(NoFailure)]
    );
}

#[test]
fn a_use_after_free_must_come_after_the_free() {
    let used = |read| {
        let free = changed(store(X, 1, Plain), |it| it.freed = true);
        refusal(&Trace { failure: crash(1, Some(1)), ..trace(vec![vec![free], vec![read]]) }, Rvwmo)
    };
    assert_eq!(used(changed(load(X, 1, Plain, Some(0)), |it| it.freed = true)), None);
    assert_eq!(used(load(X, 0, Plain, None)), Some(NoFailure));
}

#[test]
fn a_hang_must_wait_on_the_last_value_or_for_another_that_waits() {
    let hang = |awaited: Vec<Awaited>| {
        let waiter = |(thread, awaited)| Waiter {
            thread,
            calls: Vec::new(),
            library: None,
            turn_events: 0,
            awaited,
            stall: None,
        };
        let failure = Failure::Hang { waiting: (1..).zip(awaited).map(waiter).collect() };
        refusal(&Trace { failure, ..trace(vec![vec![store(X, 1, Relaxed)], vec![], vec![]]) }, Rc11)
    };
    let spin = |value| Awaited::Cells(vec![access(X, value, Relaxed)]);
    assert_eq!(hang(vec![spin(1), Awaited::Thread(1)]), None);
    for forged in [vec![], vec![spin(0)], vec![spin(1), Awaited::Thread(0)]] {
        assert_eq!(hang(forged), Some(NoFailure));
    }
}
