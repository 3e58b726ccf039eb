//! An execution in which loom saw a symptom, and the witnesses that it may stand for.
//!
//! loom tells the values that were read. It does not tell which write each came from, how the writes
//! are ordered, or which two accesses race.

use itertools::Itertools;

use super::tally::Symptom;
use super::trace;
use super::world::World;
use crate::program::execution::{Action, Cell, Event, EventIndex, Execution, Failure, Witness};
use crate::program::{LocationId, Program};

/// The most orders of one cell's writes that are looked at.
const ORDERS: usize = 720;

pub(super) struct Sighting {
    /// Its reads and writes are connected as in an interleaving, which need not fit their values.
    execution: Execution,
    /// It shows one of these.
    failures: Vec<Failure>,
}

/// Some events, each with another action.
type Choice = Vec<(EventIndex, Action)>;

impl Sighting {
    pub(super) fn of(world: &World, symptom: &Symptom) -> Option<Sighting> {
        let Symptom::Race(name) = symptom else {
            let Witness { failure, execution } = trace::witness(world, symptom.clone())?;
            return Some(Sighting { execution, failures: vec![failure] });
        };
        let (code, execution) = (&world.code, trace::execution(&world.code, &world.steps));
        let on_it = |event: &Event| match event.action {
            Action::Read { cell, .. } | Action::Write { cell, .. } => {
                let index = (cell.offset / cell.width.bytes()) as usize;
                code.name(code.slot(LocationId(cell.location as u32), index)) == *name
            }
            _ => false,
        };
        let events = &execution.events;
        let writes = |event: EventIndex| matches!(events[event].action, Action::Write { .. });
        let accesses = events.iter().positions(on_it).collect_vec();
        let pairs =
            accesses.iter().enumerate().flat_map(|(at, &a)| accesses[at..].iter().map(move |&b| (a, b)));
        let conflicts =
            pairs.filter(|&(a, b)| events[a].thread != events[b].thread && (writes(a) || writes(b)));
        let failures = conflicts.map(|(first, second)| Failure::Race { first, second }).collect();
        Some(Sighting { execution, failures })
    }

    /// Every way to connect its reads and writes that fits their values, with each failure.
    pub(super) fn witnesses(&self, program: &Program) -> impl Iterator<Item = Witness> {
        let events = &self.execution.events;
        let cells = events.iter().filter_map(|event| match event.action {
            Action::Write { cell, .. } => Some(cell),
            _ => None,
        });
        let orders = cells.unique().map(|cell| self.orders(cell));
        let sources = (0..events.len()).filter_map(|event| self.sources(event, program));
        orders.chain(sources).multi_cartesian_product().flat_map(|choices| {
            let mut execution = self.execution.clone();
            choices.into_iter().flatten().for_each(|(event, action)| execution.events[event].action = action);
            let with =
                move |failure: &Failure| Witness { failure: failure.clone(), execution: execution.clone() };
            self.failures.iter().map(with)
        })
    }

    /// Each write to the cell with its value, in the order in which loom made them.
    fn writes(&self, cell: Cell) -> Vec<(EventIndex, u64)> {
        let writes =
            self.execution.events.iter().enumerate().filter_map(|(index, event)| match event.action {
                Action::Write { cell: its, value, position } if its == cell => Some((position, index, value)),
                _ => None,
            });
        writes.sorted().map(|(_, index, value)| (index, value)).collect()
    }

    /// The coherence orders that keep each thread's own.
    fn orders(&self, cell: Cell) -> Vec<Choice> {
        let (writes, events) = (self.writes(cell), &self.execution.events);
        let keeps_program_order = |order: &Vec<(EventIndex, u64)>| {
            let before = |at: usize| order[..at].iter().map(move |earlier| (earlier.0, order[at].0));
            (0..order.len()).flat_map(before).all(|(a, b)| a < b || events[a].thread != events[b].thread)
        };
        let number = |order: Vec<(EventIndex, u64)>| {
            let write = |((index, value), position)| (index, Action::Write { cell, value, position });
            order.into_iter().zip(1..).map(write).collect()
        };
        let all = writes.iter().copied().permutations(writes.len());
        all.take(ORDERS).filter(keeps_program_order).map(number).collect()
    }

    /// The writes that a read may have seen, the latest first. None if the event is no read.
    fn sources(&self, event: EventIndex, program: &Program) -> Option<Vec<Choice>> {
        let Action::Read { cell, value, from: latest } = self.execution.events[event].action else {
            return None;
        };
        let writes = self.writes(cell).into_iter().map(|(index, value)| (Some(index), value));
        let fitting =
            writes.chain([(None, cell.initial_value(&program.locations))]).filter(|it| it.1 == value);
        let sources = fitting.map(|(from, _)| from).sorted_by_key(|&from| from != latest);
        Some(sources.map(|from| vec![(event, Action::Read { cell, value, from })]).collect())
    }
}
