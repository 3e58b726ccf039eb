//! Checks a witness: the program does these things, the model allows them, and they fail as claimed.
//! A witness may come from a file, so nothing in it is trusted.

use itertools::Itertools;

use super::axioms::{Judgement, Rule, judge};
use super::candidate::Candidate;
use super::interleavings::{self, Byte, Local, State};
use super::trace::{Kind, Oracle, Trace, trace};
use crate::base::arch::MemoryModel;
use crate::program::execution::{Action, Cell, Event, EventIndex, Failure, Witness};
use crate::program::{Program, Width};

/// More events than the explorer ever makes. Relations grow with the square of it.
pub(super) const MOST_EVENTS: usize = 2048;
/// Turns of loops in one thread, with or without events.
const MOST_TURNS: usize = 1 << 20;
/// An execution does not say where each successful `cas` on Arm took its result from, so the
/// combinations are tried, for this many of them.
const MOST_OPEN_CHOICES: u32 = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, thiserror::Error)]
pub(crate) enum ReplayError {
    #[error("the program does not make event {0} of the witness")]
    Diverges(EventIndex),
    #[error("event {0} of the witness does not fit the writes to its location")]
    Malformed(EventIndex),
    #[error("thread {0} of the witness does something else when it is run again")]
    Strays(usize),
    #[error("{0} forbids the witness")]
    Inconsistent(MemoryModel),
    #[error("the witness does not reach its failure")]
    NoFailure,
    #[error("{0} of its events are reordered with each other, and at most {MOST_EVENTS} can be checked")]
    Tangled(usize),
}

/// A witness that has been checked.
pub(crate) struct Replay {
    judgement: Judgement,
}

impl Replay {
    /// The rule that keeps `a` before `b`: of preserved program order, or RC11's happens-before.
    pub(crate) fn ordered(&self, a: EventIndex, b: EventIndex) -> Option<Rule> {
        self.judgement.rule(a, b)
    }
}

pub(crate) fn replay(
    program: &Program,
    model: MemoryModel,
    witness: &Witness,
) -> Result<Replay, ReplayError> {
    let events = &witness.execution.events;
    let grains = grains(program, events)?;
    let mut choices = Choices { reloads: 0, asked: 0 };
    loop {
        choices.asked = 0;
        let traces = retrace(program, model, events, &grains, &mut choices)?;
        let traces: Vec<&Trace> = traces.iter().collect();
        let candidate = connect(program, &traces, events)?;
        let judgement = judge(&candidate, model);
        if judgement.consistent {
            let checked = Checked { program, grains: &grains, traces: &traces, candidate: &candidate };
            if !checked.reaches(&witness.failure, &judgement) {
                return Err(ReplayError::NoFailure);
            }
            return Ok(Replay { judgement });
        }
        choices.reloads += 1;
        if choices.reloads >> choices.asked.min(MOST_OPEN_CHOICES) != 0 {
            return Err(ReplayError::Inconsistent(model));
        }
    }
}

/// The size of each location's cells, as the witness has them.
fn grains(program: &Program, events: &[Event]) -> Result<Vec<Width>, ReplayError> {
    if events.len() > MOST_EVENTS {
        return Err(ReplayError::Diverges(MOST_EVENTS));
    }
    let mut grains: Vec<Width> = program.locations.iter().map(|location| location.width).collect();
    for (index, event) in events.iter().enumerate() {
        if let Action::Read { cell, .. } | Action::Write { cell, .. } = event.action {
            let grain = grains.get_mut(cell.location).ok_or(ReplayError::Diverges(index))?;
            *grain = cell.width.min(*grain);
        }
    }
    Ok(grains)
}

struct Choices {
    /// A bit for each successful `cas`, in turn.
    reloads: u32,
    asked: u32,
}

/// Answers a thread's questions from its events.
struct Script<'a> {
    events: &'a [Event],
    choices: &'a mut Choices,
}

impl Oracle for Script<'_> {
    fn read(&mut self, step: usize, _: Cell) -> Option<u64> {
        match self.events.get(step)?.action {
            Action::Read { cell, value, .. } => Some(cell.width.cut(value)),
            _ => None,
        }
    }

    fn succeeds(&mut self, step: usize) -> bool {
        self.events.get(step).is_some_and(|event| event.action != Action::FailedStoreExclusive)
    }

    fn happens(&mut self, step: usize) -> bool {
        self.events.get(step).is_some_and(|event| event.action == Action::Spurious { happens: true })
    }

    fn reloads(&mut self) -> bool {
        self.choices.asked += 1;
        self.choices.reloads.unbounded_shr(self.choices.asked - 1) & 1 == 1
    }

    fn goes_on(&self, steps: usize, visits: usize) -> bool {
        steps <= self.events.len() && visits < MOST_TURNS
    }

    fn rests_after(&self, steps: usize) -> bool {
        steps == self.events.len()
    }
}

/// Runs each thread as far as the witness has it.
fn retrace(
    program: &Program,
    model: MemoryModel,
    events: &[Event],
    grains: &[Width],
    choices: &mut Choices,
) -> Result<Vec<Trace>, ReplayError> {
    let (mut traces, mut start) = (Vec::new(), 0);
    for thread in 0..program.threads.len() {
        let own =
            &events[start..start + events[start..].iter().take_while(|event| event.thread == thread).count()];
        let mut trace = trace(program, thread, model, grains, &mut Script { events: own, choices });
        if trace.steps.len() > own.len() {
            // The thread was stopped, or waits: what it would do next is no part of the execution.
            trace.steps.truncate(own.len());
            trace.registers = None;
        }
        let differs = |index: &usize| {
            let (event, Some(step)) = (own[*index], trace.steps.get(*index)) else { return true };
            event.pc != step.pc
                || match event.action {
                    Action::Read { cell, value, .. } => step.kind != Kind::Read(cell, value),
                    Action::Write { cell, value, .. } => step.kind != Kind::Write(cell, value),
                    Action::Fence => !matches!(step.kind, Kind::Fence(_)),
                    Action::FailedStoreExclusive => step.kind != Kind::FailedStoreExclusive,
                    Action::Spurious { happens } => step.kind != Kind::Spurious { happens },
                }
        };
        if let Some(index) = (0..own.len()).find(differs) {
            return Err(ReplayError::Diverges(start + index));
        }
        start += own.len();
        traces.push(trace);
    }
    if start < events.len() { Err(ReplayError::Diverges(start)) } else { Ok(traces) }
}

/// Takes reads-from and coherence order from the witness.
fn connect<'a>(
    program: &Program,
    traces: &[&'a Trace],
    events: &[Event],
) -> Result<Candidate<'a>, ReplayError> {
    let mut candidate = Candidate::new(traces);
    for (index, event) in events.iter().enumerate() {
        let fits = match event.action {
            Action::Read { cell, value, from: None } => value == cell.initial_value(&program.locations),
            Action::Read { cell, value, from: Some(write) } => {
                candidate.sources[index] = Some(write);
                candidate.steps.get(write).is_some_and(|step| step.kind == Kind::Write(cell, value))
            }
            Action::Write { cell, position, .. } => {
                let taken = |other: usize| {
                    candidate.positions[other] == position && candidate.steps[other].cell() == Some(cell)
                };
                let fits = position > 0 && !(0..index).any(taken);
                candidate.positions[index] = position;
                fits
            }
            Action::Fence | Action::FailedStoreExclusive | Action::Spurious { .. } => true,
        };
        if !fits {
            return Err(ReplayError::Malformed(index));
        }
    }
    Ok(candidate)
}

struct Checked<'a> {
    program: &'a Program,
    grains: &'a [Width],
    traces: &'a [&'a Trace],
    candidate: &'a Candidate<'a>,
}

impl Checked<'_> {
    fn reaches(&self, failure: &Failure, judgement: &Judgement) -> bool {
        match failure {
            Failure::Forbidden { outcome } => {
                super::outcome(self.program, self.grains, self.traces, self.candidate).as_ref()
                    == Some(outcome)
                    && self.program.forbid.as_ref().is_some_and(|forbid| forbid.holds(outcome))
            }
            Failure::Fault { thread, pc, fault } => {
                self.traces.get(*thread).is_some_and(|trace| trace.faults.contains(&(*pc, *fault)))
            }
            Failure::Race { first, second } => {
                *first.max(second) < self.candidate.steps.len()
                    && judgement.races.as_ref().is_some_and(|races| races.contains(*first, *second))
            }
            Failure::Hang { waiting } => {
                let unfinished = self.traces.iter().positions(|trace| trace.registers.is_none());
                !waiting.is_empty()
                    && unfinished.eq(waiting.iter().map(|waiter| waiter.thread))
                    && self.end_state().is_some_and(|state| interleavings::hangs(self.program, state))
            }
        }
    }

    /// The final values, and where each unfinished thread stands after its last event.
    fn end_state(&self) -> Option<State> {
        let mut state = State::initial(self.program);
        for cell in self.candidate.steps.iter().filter_map(|step| step.cell()) {
            let bytes: Vec<Byte> = Byte::of(cell).collect();
            state.store(&bytes, self.candidate.final_value(self.program, cell).into());
        }
        let mut first = 0;
        for (thread, trace) in self.traces.iter().enumerate() {
            state.threads[thread] = None;
            if trace.registers.is_none() {
                let (local, reserved_by) = trace.rest.clone()?;
                let reserved = reserved_by.map(|load| self.still_reserved(first + load)).unwrap_or_default();
                state.threads[thread] = Some(Local { reserved, ..local });
            }
            first += trace.steps.len();
        }
        Some(state)
    }

    /// The bytes of the load-exclusive that starts with event `load`, unless another thread wrote one later.
    fn still_reserved(&self, load: EventIndex) -> Vec<Byte> {
        let Candidate { steps, sources, positions, .. } = self.candidate;
        let of_load = |event: &usize| {
            (steps[*event].thread, steps[*event].instruction) == (steps[load].thread, steps[load].instruction)
        };
        let is_overwritten = |read: usize| {
            let seen = sources[read].map_or(0, |write| positions[write]);
            steps.iter().zip(positions).any(|(step, position)| {
                step.cell() == steps[read].cell() && step.thread != steps[read].thread && *position > seen
            })
        };
        let reads = (load..steps.len()).take_while(of_load);
        if reads.clone().any(is_overwritten) {
            return Vec::new();
        }
        reads.filter_map(|read| steps[read].cell()).flat_map(Byte::of).collect()
    }
}
