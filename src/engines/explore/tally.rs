//! What complete executions add up to. It grows with the outcomes, and not with the executions.

use rayon::slice::ParallelSliceMut;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::exploration::{Exploration, Limit, MOST_OUTCOMES, Outcome};
use super::hang::{Prognoses, Prognosis};
use super::machine::{Cuts, Machine, Status};
use crate::base::packing::{pack, unpack};
use crate::program::execution::{Failure, Waiter, Witness};
use crate::program::{Fault, Observable};

/// An outcome's values.
type Packed = SmallVec<[u8; 24]>;

#[derive(Clone, Copy)]
struct Seen {
    count: u64,
    racy: bool,
    forbidden: bool,
}

/// Decides which outcomes are listed if there are too many, in a way that does not depend on the cores.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    allowed: bool,
    values: Packed,
}

impl Rank {
    fn of(values: &[u8], forbidden: bool) -> Rank {
        Rank { allowed: !forbidden, values: Packed::from_slice(values) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum FailureKind {
    Forbidden,
    Fault(Fault),
    Hang,
    Race,
}

struct Smallest {
    kind: FailureKind,
    witness: Witness,
    /// The choices that lead to it. They break ties, so the result does not depend on the cores.
    path: Vec<usize>,
}

impl Smallest {
    fn rank(&self) -> (usize, &[usize]) {
        (self.witness.execution.events.len(), &self.path)
    }
}

#[derive(Default)]
pub(super) struct Tally {
    pub executions: u64,
    /// The ends of the search's branches, dead ones included.
    pub branches: u64,
    pub steps: u64,
    pub cuts: Cuts,
    outcomes: FxHashMap<Packed, Seen>,
    /// Once outcomes have been dropped, the first of them.
    first_dropped: Option<Rank>,
    failures: Vec<Smallest>,
    limit: Option<Limit>,
    prognoses: Prognoses,
    values: Vec<u64>,
    packed: Vec<u8>,
}

impl Tally {
    pub(super) fn has_failure(&self) -> bool {
        !self.failures.is_empty()
    }

    pub(super) fn cut_short(&mut self, limit: Limit) {
        self.limit = Some(self.limit.map_or(limit, |earlier| earlier.min(limit)));
    }

    /// Counts the machine's complete execution, which `path` leads to. Says whether it shows anything.
    pub(super) fn record<const N: usize>(
        &mut self,
        machine: &Machine<N>,
        path: impl Fn() -> Vec<usize>,
    ) -> bool {
        let progress = &machine.progress;
        let fail = |tally: &mut Tally, kind, failure: &dyn Fn(&[usize]) -> Failure| {
            let size = machine.graph.events.len();
            if !tally.failures.iter().any(|kept| kept.kind == kind && kept.rank().0 <= size) {
                let (execution, indices) = machine.execution();
                tally.keep(Smallest {
                    kind,
                    witness: Witness { failure: failure(&indices), execution },
                    path: path(),
                });
            }
        };
        if let Some((first, second)) = progress.race {
            fail(self, FailureKind::Race, &|indices| Failure::Race {
                first: indices[first],
                second: indices[second],
            });
        }
        if let Some((thread, pc, fault)) = progress.fault {
            fail(self, FailureKind::Fault(fault), &|_| Failure::Fault { thread, pc, fault });
        } else if let Some(limit) = progress.limit {
            self.cut_short(limit);
            return progress.race.is_some();
        } else if machine.threads.iter().all(|state| state.status == Status::Finished) {
            if self.count_outcome(machine) {
                fail(self, FailureKind::Forbidden, &|_| Failure::Forbidden {
                    outcome: outcome(machine).collect(),
                });
            }
        } else {
            let prognosis = self.prognoses.of(machine);
            if let (Prognosis::Unknown, Some(Waiter { thread, pc, .. })) =
                (prognosis, waiters(machine).next())
            {
                self.cut_short(Limit::Wait { thread, pc });
            }
            if prognosis != Prognosis::Hangs {
                return progress.race.is_some();
            }
            fail(self, FailureKind::Hang, &|_| Failure::Hang { waiting: waiters(machine).collect() });
        }
        self.executions += 1;
        true
    }

    /// Says whether the outcome is forbidden.
    fn count_outcome<const N: usize>(&mut self, machine: &Machine<N>) -> bool {
        self.values.clear();
        self.values.extend(outcome(machine));
        self.packed.clear();
        pack(self.values.iter().copied(), &mut self.packed);
        let racy = machine.progress.race.is_some();
        if let Some(seen) = self.outcomes.get_mut(self.packed.as_slice()) {
            seen.count += 1;
            seen.racy |= racy;
            return seen.forbidden;
        }
        let forbidden = machine.plan.program.forbid.as_ref().is_some_and(|forbid| forbid.holds(&self.values));
        let rank = Rank::of(&self.packed, forbidden);
        if self.first_dropped.as_ref().is_none_or(|dropped| rank < *dropped) {
            self.outcomes.insert(rank.values, Seen { count: 1, racy, forbidden });
            self.trim(2 * MOST_OUTCOMES);
        }
        forbidden
    }

    /// Keeps the first [`MOST_OUTCOMES`], if there are more than `tolerated`.
    fn trim(&mut self, tolerated: usize) {
        if self.outcomes.len() > tolerated {
            let mut ranks: Vec<Rank> =
                self.outcomes.iter().map(|(values, seen)| Rank::of(values, seen.forbidden)).collect();
            self.drop_from(ranks.select_nth_unstable(MOST_OUTCOMES).1.clone());
        }
    }

    fn drop_from(&mut self, first: Rank) {
        let first = self.first_dropped.take().into_iter().fold(first, Rank::min);
        self.outcomes.retain(|values, seen| Rank::of(values, seen.forbidden) < first);
        self.first_dropped = Some(first);
    }

    fn keep(&mut self, new: Smallest) {
        match self.failures.iter_mut().find(|kept| kept.kind == new.kind) {
            Some(kept) if new.rank() < kept.rank() => *kept = new,
            Some(_) => {}
            None => self.failures.push(new),
        }
    }

    pub(super) fn into_failures(self) -> Tally {
        Tally { failures: self.failures, ..Tally::default() }
    }

    pub(super) fn merge(&mut self, mut other: Tally) {
        if self.outcomes.len() < other.outcomes.len() {
            std::mem::swap(&mut self.outcomes, &mut other.outcomes);
        }
        for (packed, more) in other.outcomes {
            let seen = self.outcomes.entry(packed).or_insert(Seen { count: 0, ..more });
            seen.count += more.count;
            seen.racy |= more.racy;
        }
        if let Some(first) = other.first_dropped.or_else(|| self.first_dropped.clone()) {
            self.drop_from(first);
        }
        self.trim(2 * MOST_OUTCOMES);
        other.failures.into_iter().for_each(|failure| self.keep(failure));
        other.limit.into_iter().for_each(|limit| self.cut_short(limit));
        self.cuts.merge(other.cuts);
        self.executions += other.executions;
        self.branches += other.branches;
        self.steps += other.steps;
    }

    /// The outcomes come apart, in order, and each is unpacked only when it is taken.
    pub(super) fn finish(mut self, observed: usize) -> (Exploration, impl Iterator<Item = Outcome>) {
        self.trim(MOST_OUTCOMES);
        let mut rows: Vec<(Packed, Seen)> = self.outcomes.into_iter().collect();
        if rows.iter().all(|(packed, _)| packed.len() == observed) {
            // Each value is one byte.
            rows.par_sort_unstable_by(|a, b| a.0.cmp(&b.0));
        } else {
            rows.par_sort_unstable_by(|a, b| unpack(&a.0).cmp(unpack(&b.0)));
        }
        let outcomes = rows.into_iter().map(move |(packed, Seen { count, racy, .. })| {
            let mut values = Vec::with_capacity(observed);
            values.extend(unpack(&packed));
            Outcome { values, count, racy }
        });
        self.failures.sort_by_key(|failure| (failure.rank().0, failure.kind));
        let failures = self.failures.into_iter().map(|failure| failure.witness).collect();
        (
            Exploration {
                outcomes: Vec::new(),
                failures,
                outcomes_cut: self.first_dropped.is_some(),
                cut_short: [self.limit, self.cuts.unroll, self.cuts.yields].into_iter().flatten().min(),
                executions: self.executions,
            },
            outcomes,
        )
    }
}

fn outcome<const N: usize>(machine: &Machine<N>) -> impl Iterator<Item = u64> {
    let (program, memory) = (machine.plan.program, &machine.plan.memory);
    let final_value = move |location, index| {
        let span = memory.element(location, index);
        span.cells()
            .fold(0, |value, cell| value | machine.graph.final_value(cell) << memory.place(span, cell).1)
    };
    program.observed.iter().map(move |observed| match observed.what {
        Observable::Register { thread, reg } => machine.register(thread, reg).number,
        Observable::Memory { location, index } => final_value(location.index(), index),
        Observable::Changed { location, index } => u64::from(
            final_value(location.index(), index) != program.locations[location.index()].initial[index],
        ),
    })
}

fn waiters<const N: usize>(machine: &Machine<N>) -> impl Iterator<Item = Waiter> {
    machine.threads.iter().enumerate().filter_map(|(thread, state)| match state.status {
        Status::Parked { turn_events } => Some(Waiter { thread, pc: state.cursor.pc, turn_events }),
        _ => None,
    })
}
