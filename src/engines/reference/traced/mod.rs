//! Checks an execution that the search of machine code found: the model allows its accesses, and they fail as
//! claimed. That the instructions make those accesses, with those dependencies, is the interpreter's word.
//!
//! Every cycle that an axiom forbids is a cycle of program order and communication. So the axioms are asked only
//! about each [`knots`] of such cycles, and a long execution costs little unless one knot is large.

mod knots;
mod part;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;

use itertools::Itertools;

use super::axioms::Rule;
use super::replay::ReplayError;
use crate::base::arch::MemoryModel;
use crate::engines::unfold::{Access, Action, Awaited, Failure, Trace, Waiter};
use crate::program::execution::EventIndex;
use knots::Edges;
use part::Part;

/// A trace that has been checked.
pub(crate) struct Replayed {
    /// The knots of several threads, and then for a race the events that lead from one access to the other.
    parts: Vec<Part>,
    knots: usize,
}

impl Replayed {
    /// The sets of events that no interleaving gives, each sorted. One comes before those that it leads to.
    pub(crate) fn knots(&self) -> impl DoubleEndedIterator<Item = &[EventIndex]> {
        self.parts[..self.knots].iter().map(|part| &part.events[..])
    }

    /// The two accesses of a race, and the events through which one leads to the other.
    pub(crate) fn racing(&self) -> Option<&[EventIndex]> {
        self.parts.get(self.knots).map(|part| &part.events[..])
    }

    /// The rule that keeps `a` before `b`, where both are in one of those sets.
    pub(crate) fn ordered(&self, a: EventIndex, b: EventIndex) -> Option<Rule> {
        self.parts.iter().find_map(|part| part.ordered(a, b))
    }
}

pub(crate) fn replay(trace: &Trace, model: MemoryModel) -> Result<Replayed, ReplayError> {
    if let Some(thread) = trace.strays {
        return Err(ReplayError::Strays(thread));
    }
    let writes = writes(trace)?;
    let mut parts = Vec::new();
    for knot in Edges::all(trace, &writes).knots() {
        let part = Part::judge(trace, model, knot, &[])?;
        if !part.is_consistent() {
            return Err(ReplayError::Inconsistent(model));
        }
        if !part.events.iter().map(|&event| trace.events[event].thread).all_equal() {
            parts.push(part);
        }
    }
    let knots = parts.len();
    let fails = match trace.failure {
        Failure::Race { first, second } if first.max(second) < trace.events.len() => {
            let part =
                Part::judge(trace, model, Edges::causal(trace).between(first, second), &[first, second])?;
            parts.push(part);
            parts[knots].races(first, second)
        }
        Failure::Race { .. } => false,
        Failure::Crash { event: Some(event), .. } => meets_an_end(trace, &writes, event),
        Failure::Crash { thread, .. } => is_unfinished(trace, thread),
        Failure::Hang { ref waiting } => {
            !waiting.is_empty() && waiting.iter().all(|waiter| is_stuck(trace, &writes, waiter, waiting))
        }
        Failure::Forbidden { .. } => true,
    };
    if fails { Ok(Replayed { parts, knots }) } else { Err(ReplayError::NoFailure) }
}

/// By address, a cell's writes in coherence order.
type Writes = BTreeMap<u64, Vec<EventIndex>>;

/// Fails unless the events fit together.
fn writes(trace: &Trace) -> Result<Writes, ReplayError> {
    let (events, mut writes) = (&trace.events, Writes::new());
    let (mut initial, mut widths) = (BTreeMap::new(), BTreeMap::new());
    for (index, event) in events.iter().enumerate() {
        let is_earlier = |&other: &usize| other < index && events[other].thread == event.thread;
        let is_placed = event.thread < trace.threads.len()
            && index.checked_sub(1).is_none_or(|last| events[last].thread <= event.thread)
            && [&event.address_from, &event.data_from, &event.control_from]
                .into_iter()
                .flatten()
                .all(is_earlier)
            && event.access().is_none_or(|it| *widths.entry(it.address).or_insert(it.width) == it.width);
        let fits = match &event.action {
            Action::Read { access, from: None } => {
                *initial.entry(access.address).or_insert(access.value) == access.value
            }
            Action::Read { access, from: Some(write) } => {
                let same = |other: &Access| {
                    (other.address, other.freed) == (access.address, access.freed)
                        && (other.value == access.value || access.freed)
                };
                matches!(events.get(*write).map(|it| &it.action), Some(Action::Write { access, .. }) if same(access))
            }
            Action::Write { access, .. } => {
                writes.entry(access.address).or_default().push(index);
                true
            }
            Action::Spawn { thread } | Action::Join { thread } => *thread < trace.threads.len(),
            Action::Fence(_) | Action::FailedStoreExclusive | Action::Spurious { .. } => true,
        };
        if !(is_placed && fits) {
            return Err(ReplayError::Malformed(index));
        }
    }
    for writes in writes.values_mut() {
        writes.sort_by_key(|&write| trace.position(write));
        if let Some((_, &write)) = (1..).zip(&*writes).find(|&(place, &write)| trace.position(write) != place)
        {
            return Err(ReplayError::Malformed(write));
        }
    }
    Ok(writes)
}

/// Whether an access comes after the end of its object, or is an end that a write comes after.
fn meets_an_end(trace: &Trace, writes: &Writes, event: EventIndex) -> bool {
    let Some(access) = trace.events.get(event).and_then(|event| event.access()) else { return false };
    let (writes, position) =
        (writes.get(&access.address).map_or(&[][..], Vec::as_slice), trace.position(event));
    let ends =
        |&write: &EventIndex| write != event && trace.events[write].access().is_some_and(|it| it.freed);
    let is_read = matches!(trace.events[event].action, Action::Read { .. });
    writes[..position].iter().any(ends) || (access.freed && (is_read || position < writes.len()))
}

/// Whether it waits for another that waits, or on values that nothing overwrites.
fn is_stuck(trace: &Trace, writes: &Writes, waiter: &Waiter, all: &[Waiter]) -> bool {
    let is_last = |read: &Access| {
        let last = writes.get(&read.address).and_then(|writes| trace.events[*writes.last()?].access());
        last.is_none_or(|write| write.value == read.value && !write.freed)
    };
    is_unfinished(trace, waiter.thread)
        && match &waiter.awaited {
            Awaited::Thread(thread) => all.iter().any(|other| other.thread == *thread),
            Awaited::Cells(reads) => reads.iter().all(is_last),
        }
}

/// Nothing can come after the end of a thread that has none.
fn is_unfinished(trace: &Trace, thread: usize) -> bool {
    let joins = |action: &Action| matches!(*action, Action::Join { thread: joined } if joined == thread);
    thread < trace.threads.len() && !trace.events.iter().any(|event| joins(&event.action))
}
