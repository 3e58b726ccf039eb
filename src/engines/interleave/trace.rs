//! The steps of an interleaving, as an execution graph and as lines of text.

use rustc_hash::FxHashMap;

use super::machine::Code;
use super::tally::Symptom;
use super::world::{Status, World};
use crate::program::execution::{Action, Cell, Event, Execution, Failure, Waiter, Witness};

#[derive(Clone, Copy, Debug)]
pub(super) struct Step {
    pub thread: usize,
    pub pc: u32,
    /// None for a fence.
    pub slot: Option<usize>,
    pub read: Option<u64>,
    pub written: Option<u64>,
}

impl Step {
    pub(super) fn events(&self) -> usize {
        if self.read.is_some() && self.written.is_some() { 2 } else { 1 }
    }

    /// A line for an access, and none for a fence, which does nothing in an interleaving.
    pub(super) fn describe(&self, code: &Code) -> Option<String> {
        let name = code.name(self.slot?);
        let action = match (self.read, self.written) {
            (Some(old), Some(new)) => format!("changes {name} from {old} to {new}"),
            (Some(value), None) => format!("reads {value} from {name}"),
            (None, value) => format!("writes {} to {name}", value?),
        };
        let thread = &code.program.threads[self.thread];
        Some(match thread.code[self.pc as usize].origin.line {
            0 => format!("{} {action}", thread.name),
            line => format!("{}, line {line}, {action}", thread.name),
        })
    }
}

/// The graph in which each read sees the write that came last before it.
pub(super) fn execution(code: &Code, steps: &[Step]) -> Execution {
    let mut next_index = vec![0; code.program.threads.len()];
    for step in steps {
        next_index[step.thread + 1..].iter_mut().for_each(|start| *start += step.events());
    }
    let mut events = Vec::new();
    // For each slot, its last write's index and position.
    let mut last: FxHashMap<usize, (usize, usize)> = FxHashMap::default();
    for &Step { thread, pc, slot, read, written } in steps {
        let mut push = |action| {
            events.push(Event { thread, pc, action });
            next_index[thread] += 1;
            next_index[thread] - 1
        };
        let Some(slot) = slot else {
            push(Action::Fence);
            continue;
        };
        let (location, index) = code.element(slot);
        let width = code.program.locations[location].width;
        let cell = Cell { location, offset: index as u64 * width.bytes(), width };
        let before = last.get(&slot).copied();
        if let Some(value) = read {
            push(Action::Read { cell, value, from: before.map(|(event, _)| event) });
        }
        if let Some(value) = written {
            let position = before.map_or(1, |(_, position)| position + 1);
            last.insert(slot, (push(Action::Write { cell, value, position }), position));
        }
    }
    events.sort_by_key(|event| event.thread);
    Execution { events }
}

/// The execution as an interleaving, with the symptom as its failure. loom does not say what races.
pub(super) fn witness(world: &World, symptom: Symptom) -> Option<Witness> {
    let mut steps = world.steps.len();
    let failure = match symptom {
        Symptom::Forbidden(outcome) => Failure::Forbidden { outcome },
        Symptom::Fault(fault) => {
            world.status.iter().enumerate().find_map(|(thread, status)| match *status {
                Status::Faulted(found, after) if found == fault => {
                    steps = after;
                    Some(Failure::Fault { thread, pc: world.machines[thread].pc, fault })
                }
                _ => None,
            })?
        }
        Symptom::Hang => {
            Failure::Hang { waiting: world.hung()?.into_iter().map(|t| waiter(world, t)).collect() }
        }
        Symptom::Race(_) => return None,
    };
    Some(Witness { failure, execution: execution(&world.code, &world.steps[..steps]) })
}

fn waiter(world: &World, thread: usize) -> Waiter {
    let machine = &world.machines[thread];
    let turn = world.steps.iter().rev().filter(|step| step.thread == thread).take(machine.steps_in_last_wait);
    Waiter { thread, pc: machine.pc, turn_events: turn.map(Step::events).sum() }
}
