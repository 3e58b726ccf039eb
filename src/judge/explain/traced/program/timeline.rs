//! The events of a trace as steps in one order, and the few steps that lead to its failure.

use std::collections::{BTreeSet, HashMap, VecDeque};
use std::ops::Range;

use itertools::Itertools;

use crate::engines::unfold::{Action, Event, Form, Trace};
use crate::program::execution::EventIndex;

/// What one instruction does, or a call of the C library until another thread has its turn.
pub(super) type Step = Range<EventIndex>;

/// Why one step should come after another, from what must hold to what gives way first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Lifetime,
    Seen,
    Overwritten,
    Missed,
}

pub(super) struct Timeline {
    /// If the execution is an interleaving, this is it. Each thread's own order is always kept.
    pub steps: Vec<Step>,
    /// By event, its step.
    pub positions: Vec<usize>,
    /// By event, those of other threads that it is an effect of.
    causes: Vec<Vec<(EventIndex, Reason)>>,
}

impl Timeline {
    pub(super) fn new(trace: &Trace) -> Timeline {
        let (events, causes) = (&trace.events, causes(trace));
        let mut waiting = vec![VecDeque::<Step>::new(); trace.threads.len()];
        for (index, event) in events.iter().enumerate() {
            match waiting[event.thread].back_mut() {
                Some(step) if is_one_instruction(&events[step.clone()], event) => step.end += 1,
                _ => waiting[event.thread].push_back(index..index + 1),
            }
        }
        let (mut steps, mut positions) = (Vec::<Step>::new(), vec![usize::MAX; events.len()]);
        let mut current = 0;
        loop {
            let obstacle = |step: &Step| {
                let unmet =
                    step.clone().flat_map(|it| &causes[it]).filter(|(it, _)| positions[*it] == usize::MAX);
                unmet.map(|&(_, reason)| reason).min()
            };
            // The thread that is running goes on for as long as it can.
            let next =
                waiting.iter().enumerate().filter_map(|(thread, it)| Some((thread, obstacle(it.front()?))));
            let best =
                next.min_by_key(|&(thread, obstacle)| (obstacle.map(std::cmp::Reverse), thread != current));
            let Some(step) = best.and_then(|(thread, _)| waiting[thread].pop_front()) else { break };
            current = events[step.start].thread;
            match steps.last_mut() {
                Some(last)
                    if last.end == step.start && is_one_call(&events[last.start], &events[step.start]) =>
                {
                    last.end = step.end;
                }
                _ => steps.push(step.clone()),
            }
            positions[step].fill(steps.len() - 1);
        }
        Timeline { steps, positions, causes }
    }

    /// The steps of `needed`, and then up to `most` in all: those worth showing that lead most directly to `ends`.
    pub(super) fn excerpt(
        &self,
        trace: &Trace,
        needed: &[EventIndex],
        ends: &[EventIndex],
        most: usize,
        is_worth: impl Fn(&Step) -> bool,
    ) -> BTreeSet<usize> {
        let mut chosen: BTreeSet<usize> = needed.iter().map(|&event| self.positions[event]).collect();
        let mut queue: VecDeque<usize> =
            ends.iter().chain(needed).map(|&event| self.positions[event]).collect();
        let mut seen = vec![false; self.steps.len()];
        while let Some(position) = queue.pop_front().filter(|_| chosen.len() < most) {
            if std::mem::replace(&mut seen[position], true) {
                continue;
            }
            let step = &self.steps[position];
            let causes = step.clone().flat_map(|event| &self.causes[event]).map(|&(cause, _)| cause);
            let before = step
                .start
                .checked_sub(1)
                .filter(|&it| trace.events[it].thread == trace.events[step.start].thread);
            let earlier = causes.chain(before).map(|event| self.positions[event]);
            if is_worth(step) {
                chosen.insert(position);
                queue.extend(earlier);
            } else {
                earlier.for_each(|position| queue.push_front(position));
            }
        }
        chosen
    }
}

/// Each load, the write of another thread that it missed, and the store with which its own thread overwrote that.
pub(super) fn lost_updates(trace: &Trace) -> Vec<[EventIndex; 3]> {
    let (mut loads, mut lost) = (HashMap::new(), Vec::new());
    let writes = writes(trace);
    let is_lock = |event: &Event| event.library.as_ref().is_some_and(|name| !name.starts_with("__"));
    for (index, event) in trace.events.iter().enumerate() {
        match &event.action {
            Action::Read { access, .. } => _ = loads.insert((event.thread, access.address), index),
            Action::Write { access, position } if !access.freed && !is_lock(event) => {
                let is_stale = |&load: &EventIndex| trace.position(load) + 1 < *position;
                let load = loads.remove(&(event.thread, access.address)).filter(is_stale);
                let victim = writes.get(&(access.address, position - 1));
                lost.extend(load.zip(victim).map(|(load, &victim)| [load, victim, index]));
            }
            _ => {}
        }
    }
    lost
}

/// By their address and their position in coherence order.
fn writes(trace: &Trace) -> HashMap<(u64, usize), EventIndex> {
    let write = |(index, event): (usize, &Event)| match &event.action {
        Action::Write { access, position } => Some(((access.address, *position), index)),
        _ => None,
    };
    trace.events.iter().enumerate().filter_map(write).collect()
}

fn causes(trace: &Trace) -> Vec<Vec<(EventIndex, Reason)>> {
    let events = &trace.events;
    let (writes, mut spans) = (writes(trace), HashMap::new());
    for (index, event) in events.iter().enumerate() {
        spans.entry(event.thread).or_insert((index, index)).1 = index;
    }
    let mut causes = vec![Vec::new(); events.len()];
    for (index, event) in events.iter().enumerate() {
        let next =
            event.access().and_then(|it| writes.get(&(it.address, trace.position(index) + 1)).copied());
        let edges = match event.action {
            Action::Read { from, .. } => {
                [from.map(|it| (it, index, Reason::Seen)), next.map(|it| (index, it, Reason::Missed))]
            }
            Action::Write { .. } => [next.map(|it| (index, it, Reason::Overwritten)), None],
            Action::Spawn { thread } => [spans.get(&thread).map(|it| (index, it.0, Reason::Lifetime)), None],
            Action::Join { thread } => [spans.get(&thread).map(|it| (it.1, index, Reason::Lifetime)), None],
            _ => [None, None],
        };
        for (from, to, reason) in
            edges.into_iter().flatten().filter(|it| events[it.0].thread != events[it.1].thread)
        {
            causes[to].push((from, reason));
        }
    }
    causes.into_iter().map(|it| it.into_iter().sorted_by_key(|(_, reason)| *reason).collect()).collect()
}

/// Whether `next` goes on with an access or an update.
fn is_one_instruction(step: &[Event], next: &Event) -> bool {
    let is_open = step[0].access().is_some_and(|it| it.form != Form::Ordinary)
        && step
            .iter()
            .all(|it| matches!(it.action, Action::Read { .. } | Action::Spurious { happens: false, .. }));
    match &next.action {
        Action::Read { access, .. } => access.continues,
        Action::Write { access, .. } => access.continues || (is_open && access.form != Form::Ordinary),
        Action::Spurious { .. } => is_open,
        _ => false,
    }
}

pub(super) fn is_one_call(a: &Event, b: &Event) -> bool {
    a.library.is_some() && (a.thread, &a.library, a.calls_made) == (b.thread, &b.library, b.calls_made)
}
