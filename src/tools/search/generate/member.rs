//! One member of a cycle's family: an operation for each access, a barrier for each step of program
//! order, and the outcome that shows the cycle.

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::cycle::{Edge, Link, least_rotation};
use crate::program::{Operation, RmwOp, Width};
use crate::tools::search::sketch::{Act, Letter, NEVER_WRITTEN, Sketch, Step};

const WIDTH: Width = Width::U32;

/// An access, with the edge that leaves it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Part {
    pub edge: Edge,
    pub letter: Letter,
    pub barrier: Option<Operation>,
}

/// Equal members are equal up to renaming threads and locations.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Member(Vec<Part>);

impl Member {
    pub(super) fn new(parts: &[Part]) -> Member {
        Member(least_rotation(parts, |part| part.edge))
    }

    /// The cycle with its operations.
    pub(super) fn describe(&self) -> String {
        let part = |part: &Part| {
            let idle = if part.letter.idle { " (changing nothing)" } else { "" };
            let barrier = part.barrier.map(|barrier| format!(" with `{barrier}`")).unwrap_or_default();
            format!("{}{idle}, {}{barrier}", part.letter.act, part.edge)
        };
        self.0.iter().map(part).join(", ")
    }

    /// Depends on nothing but the member, so that a test keeps its name from one run to another.
    pub(super) fn digest(&self) -> String {
        hex::encode(&Sha256::digest(self.describe())[..5])
    }

    /// The accesses of each location, in the order in which the cycle has them take effect.
    fn by_location(&self) -> Vec<Vec<usize>> {
        let ends = |link| self.0.iter().position(|part| part.edge.link == link);
        let start = ends(Link::Elsewhere).or(ends(Link::Same)).map_or(0, |last| last + 1);
        let order = (start..self.0.len()).chain(0..start).collect_vec();
        order
            .split_inclusive(|&index| self.0[index].edge.link == Link::Elsewhere)
            .map(<[usize]>::to_vec)
            .collect()
    }

    /// The program, and the parts of its outcome, by index and value, that show the cycle.
    pub(super) fn realise(&self) -> (Sketch, Vec<(usize, u64)>) {
        let locations = self.by_location();
        let (mut threads, mut places) = (vec![Vec::new()], Vec::new());
        for (index, part) in self.0.iter().enumerate() {
            let thread = threads.len() - 1;
            places.push((thread, threads[thread].len()));
            let location =
                locations.iter().position(|accesses| accesses.contains(&index)).unwrap_or_default();
            threads[thread].push(Step::new(part.letter, location));
            threads[thread].extend(part.barrier.map(|barrier| Step::new(Letter::call(barrier), 0)));
            if part.edge.link == Link::External {
                threads.push(Vec::new());
            }
        }
        let mut sketch = Sketch::new(WIDTH, threads, locations.len());
        let mut results = vec![Vec::new(); self.0.len()];
        let mut finals = vec![None; locations.len()];
        for accesses in &locations {
            let (thread, index) = places[accesses[0]];
            let variable = sketch.threads[thread][index].variable.unwrap_or_default();
            let (mut value, mut writes) = (sketch.variables[variable].initial, 0);
            for &access in accesses {
                let (thread, index) = places[access];
                let step = &mut sketch.threads[thread][index];
                writes += usize::from(step.letter.may_write() && !step.letter.idle);
                results[access] = perform(step, &mut value);
            }
            finals[variable] = (writes > 1).then_some(value);
        }
        let outcome = results.into_iter().flatten().chain(finals).enumerate();
        (sketch, outcome.filter_map(|(index, value)| Some((index, value?))).collect())
    }
}

/// Makes the step go its letter's way on `value`, and returns its results. None is one that the
/// others imply.
fn perform(step: &mut Step, value: &mut u64) -> Vec<Option<u64>> {
    use Operation::*;
    let (old, letter) = (*value, step.letter);
    let Act::Call(operation) = letter.act else { return Vec::new() };
    match operation {
        CompareExchange => step.expected = if letter.idle { NEVER_WRITTEN } else { old },
        MonotonicAdvance if !letter.idle => step.value = WIDTH.cut(old + step.value),
        _ => {}
    }
    let update = match operation {
        FetchAdd | AddFetch => RmwOp::Add,
        FetchSub | SubFetch => RmwOp::Sub,
        FetchAnd => RmwOp::And,
        FetchOr => RmwOp::Or,
        MonotonicAdvance => RmwOp::Max,
        _ => RmwOp::Exchange,
    };
    if letter.may_write() && !letter.idle {
        *value = update.apply(old, step.value, WIDTH);
    }
    match operation {
        CompareExchange => vec![Some(old), None],
        AddFetch | SubFetch | MonotonicAdvance => vec![Some(*value)],
        _ if letter.reads() => vec![Some(old)],
        _ => Vec::new(),
    }
}
