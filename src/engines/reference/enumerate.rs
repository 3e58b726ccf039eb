//! Every candidate execution of a small program, filtered by the model.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;

use super::axioms::judge;
use super::candidate::Candidate;
use super::trace::{Kind, Oracle, Trace, trace};
use crate::base::arch::MemoryModel;
use crate::program::execution::Cell;
use crate::program::{Program, Width};

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Enumeration {
    /// With the number of executions of each.
    pub outcomes: BTreeMap<Vec<u64>, u64>,
    pub fault: bool,
    pub race: bool,
}

/// A thread is cut off at its visit to a loop header after this many. No turn is taken for a wait.
const MOST_VISITS: usize = 3;

/// Gives up when there are more than `budget` ways to put traces together, or to connect them.
pub(super) fn enumerate(
    program: &Program,
    model: MemoryModel,
    grains: &[Width],
    budget: usize,
) -> Option<Enumeration> {
    let (mut found, mut left) = (Enumeration::default(), budget);
    let all_traces = all_traces(program, model, grains, 20 * budget)?;
    for traces in all_traces.iter().multi_cartesian_product() {
        let mut candidate = Candidate::new(&traces);
        let choices = connections(program, &candidate);
        for (sources, orders) in
            choices.sources.iter().multi_cartesian_product().cartesian_product(&choices.orders)
        {
            left = left.checked_sub(1)?;
            candidate.sources = sources.into_iter().copied().collect();
            candidate.positions.clone_from(orders);
            if !candidate.is_coherent_and_atomic() {
                continue;
            }
            let judgement = judge(&candidate, model);
            if !judgement.consistent {
                continue;
            }
            found.race |= judgement.races.is_some_and(|races| !races.is_empty());
            if traces.iter().any(|trace| !trace.faults.is_empty()) {
                found.fault = true;
            } else if let Some(outcome) = super::outcome(program, grains, &traces, &candidate) {
                *found.outcomes.entry(outcome).or_default() += 1;
            }
        }
    }
    Some(found)
}

struct Connections {
    /// By event, the writes that it could read from.
    sources: Vec<Vec<Option<usize>>>,
    /// Each coherence order that keeps every thread's writes in program order, as positions by event.
    orders: Vec<Vec<usize>>,
}

fn connections(program: &Program, candidate: &Candidate) -> Connections {
    let steps = &candidate.steps;
    let sources_of = |kind| match kind {
        Kind::Read(cell, value) => {
            let initial = (cell.initial_value(&program.locations) == value).then_some(None);
            steps
                .iter()
                .positions(|step| step.kind == Kind::Write(cell, value))
                .map(Some)
                .chain(initial)
                .collect()
        }
        _ => vec![None],
    };
    let sources: Vec<Vec<_>> = steps.iter().map(|step| sources_of(step.kind)).collect();
    if sources.iter().any(Vec::is_empty) {
        return Connections { sources, orders: Vec::new() };
    }
    let in_program_order = |order: &Vec<usize>| {
        order.iter().array_combinations().all(|[a, b]| a < b || steps[*a].thread != steps[*b].thread)
    };
    let by_cell =
        steps.iter().positions(|step| step.is_write()).into_group_map_by(|write| steps[*write].cell());
    let per_cell = by_cell.values().map(|writes| {
        writes.iter().copied().permutations(writes.len()).filter(in_program_order).collect_vec()
    });
    let orders = per_cell.multi_cartesian_product().map(|orders| {
        let mut positions = vec![0; steps.len()];
        orders
            .iter()
            .flat_map(|order| order.iter().zip(1..))
            .for_each(|(write, position)| positions[*write] = position);
        positions
    });
    Connections { sources, orders: orders.collect() }
}

/// Each thread's traces, when a read may return any value that some trace writes. A chain of writes
/// that each need the one before is no longer than an execution, which bounds the rounds.
fn all_traces(
    program: &Program,
    model: MemoryModel,
    grains: &[Width],
    budget: usize,
) -> Option<Vec<Vec<Trace>>> {
    let mut written: BTreeSet<(Cell, u64)> = BTreeSet::new();
    for round in 0usize.. {
        let mut traces = Vec::new();
        for thread in 0..program.threads.len() {
            let mut oracle = Odometer { program, written: &written, digits: Vec::new(), next: 0 };
            let mut own = vec![trace(program, thread, model, grains, &mut oracle)];
            while oracle.advance() && own.len() <= budget {
                own.push(trace(program, thread, model, grains, &mut oracle));
            }
            traces.push(own);
        }
        if traces.iter().map(Vec::len).product::<usize>() > budget {
            return None;
        }
        let known = written.len();
        written.extend(traces.iter().flatten().flat_map(|trace| &trace.steps).filter_map(|step| {
            match step.kind {
                Kind::Write(cell, value) => Some((cell, value)),
                _ => None,
            }
        }));
        let writes = |trace: &Trace| trace.steps.iter().filter(|step| step.is_write()).count();
        if written.len() == known
            || round >= traces.iter().filter_map(|own| own.iter().map(writes).max()).sum()
        {
            return Some(traces);
        }
    }
    None
}

/// Gives every sequence of answers in turn.
struct Odometer<'a> {
    program: &'a Program,
    written: &'a BTreeSet<(Cell, u64)>,
    /// Each answer so far, and how many there were to choose from.
    digits: Vec<(usize, usize)>,
    next: usize,
}

impl Odometer<'_> {
    fn choose(&mut self, options: usize) -> usize {
        if self.next == self.digits.len() {
            self.digits.push((0, options));
        }
        self.next += 1;
        self.digits[self.next - 1].0
    }

    fn advance(&mut self) -> bool {
        self.next = 0;
        while self.digits.pop_if(|(answer, options)| *answer + 1 == *options).is_some() {}
        self.digits.last_mut().map(|(answer, _)| *answer += 1).is_some()
    }
}

impl Oracle for Odometer<'_> {
    fn read(&mut self, _: usize, cell: Cell) -> Option<u64> {
        let written = self.written.range((cell, 0)..=(cell, u64::MAX)).map(|(_, value)| *value);
        let values: Vec<u64> =
            written.chain([cell.initial_value(&self.program.locations)]).unique().collect();
        Some(values[self.choose(values.len())])
    }

    fn succeeds(&mut self, _: usize) -> bool {
        self.choose(2) == 1
    }

    fn happens(&mut self, _: usize) -> bool {
        self.choose(2) == 1
    }

    fn reloads(&mut self) -> bool {
        self.choose(2) == 1
    }

    fn goes_on(&self, _: usize, visits: usize) -> bool {
        visits <= MOST_VISITS
    }
}
