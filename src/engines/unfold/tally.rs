//! What a search has found so far, and whether it should stop.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::job::Threads;
use super::report::{Cut, Report, Trace};
use crate::base::interrupt;
use crate::engines::cpu::Obstacle;
use crate::engines::explore::{Gauge, MOST_OUTCOMES, Options, Outcome};
use crate::program::Fault;
use crate::program::findings::FindingKind;

/// Once the result cannot be `ok`, so many more leaves are searched for a failure.
const LEAVES_AFTER_A_CUT: u64 = 1 << 18;

/// A report has one failure of each. The faults that a test checks for are told apart.
pub(super) type FailureKind = (FindingKind, Option<Fault>);

pub(super) struct Tally<'a> {
    options: &'a Options,
    pub threads: Option<&'a Threads>,
    gauge: Option<Gauge>,
    shown: u64,
    /// Those of this round, and of the searches that are over.
    round: Counts,
    kept: Counts,
    leaves: u64,
    /// The last leaf to look at.
    last_leaf: u64,
    stopped: Option<Cut>,
}

#[derive(Default)]
struct Counts {
    executions: u64,
    dead_branches: u64,
    outcomes: FxHashMap<Vec<u64>, (u64, bool)>,
    outcomes_cut: bool,
    failures: Vec<Failed>,
    cut_short: Option<Cut>,
}

struct Failed {
    kind: FailureKind,
    events: usize,
    trace: Trace,
    /// It stands even if the round is not finished.
    is_sure: bool,
}

impl<'a> Tally<'a> {
    pub(super) fn new(options: &'a Options, threads: Option<&'a Threads>, gauge: Option<Gauge>) -> Tally<'a> {
        let (round, kept) = (Counts::default(), Counts::default());
        Tally {
            options,
            threads,
            gauge,
            shown: 0,
            round,
            kept,
            leaves: 0,
            last_leaf: u64::MAX,
            stopped: None,
        }
    }

    #[inline]
    pub(super) fn count(&mut self, is_execution: bool) {
        self.round.executions += u64::from(is_execution);
        self.round.dead_branches += u64::from(!is_execution);
        self.leaves += 1;
    }

    /// Brings the meter up to date. A helper has none, and adds its executions to the `helpers`'.
    pub(super) fn show(&mut self, helpers: Option<&AtomicU64>) {
        let own = self.kept.executions + self.round.executions;
        match (&self.gauge, helpers) {
            (Some(gauge), _) => gauge.set(own + helpers.map_or(0, |all| all.load(Ordering::Relaxed))),
            (None, Some(all)) => {
                _ = all.fetch_add(own - std::mem::replace(&mut self.shown, own), Ordering::Relaxed)
            }
            (None, None) => {}
        }
    }

    pub(super) fn look_at_clock(&mut self) {
        let late = self.options.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.options.most_steps.is_some_and(|most| self.leaves > most);
        if interrupt::requested() {
            self.stopped = Some(Cut::Interrupted);
        } else if late {
            self.stopped = Some(Cut::Timeout);
        }
    }

    #[inline]
    pub(super) fn must_stop(&self) -> bool {
        self.stopped.is_some() || self.leaves >= self.last_leaf
    }

    #[inline]
    pub(super) fn outcome(&mut self, values: &[u64], racy: bool) {
        match self.round.outcomes.get_mut(values) {
            Some((count, was_racy)) => (*count, *was_racy) = (*count + 1, *was_racy || racy),
            None => self.round.add(values.to_vec(), (1, racy), self.threads),
        }
    }

    pub(super) fn wants(&self, obstacle: &Obstacle) -> bool {
        self.round.cut_short.is_none() || *obstacle == Obstacle::Assembly
    }

    pub(super) fn cut(&mut self, cut: Cut) {
        let is_final = matches!(cut, Cut::At { obstacle: Obstacle::Assembly | Obstacle::Events(_), .. });
        self.last_leaf = self.last_leaf.min(if is_final { 0 } else { self.leaves + LEAVES_AFTER_A_CUT });
        self.round.cut_short = Some(cut);
    }

    /// Whether a failure of this kind, with so many events, would be the smallest.
    pub(super) fn improves(&self, kind: FailureKind, events: usize) -> bool {
        !self.round.failures.iter().any(|failed| failed.kind == kind && failed.events <= events)
    }

    pub(super) fn fail(&mut self, kind: FailureKind, events: usize, trace: Trace, is_sure: bool) {
        self.round.failures.retain(|failed| failed.kind != kind);
        self.round.failures.push(Failed { kind, events, trace, is_sure });
        if self.options.first_failure && is_sure {
            self.last_leaf = 0;
        }
    }

    /// Forgets a round that took something false for granted.
    pub(super) fn void_round(&mut self) {
        self.round = Counts::default();
        (self.shown, self.last_leaf) = (0, u64::MAX);
    }

    /// Adds a helper's part of this round.
    pub(super) fn absorb(&mut self, helper: Tally) {
        if helper.must_stop() {
            self.last_leaf = 0;
        }
        self.stopped = self.stopped.take().or(helper.stopped);
        self.round.absorb(helper.round, self.threads);
    }

    /// Whether this round has a failure that stands only once all of the round is searched.
    pub(super) fn has_unsure_failure(&self) -> bool {
        self.round.failures.iter().any(|failed| !failed.is_sure)
    }

    pub(super) fn is_out_of_time(&self) -> bool {
        self.stopped.is_some()
    }

    pub(super) fn keep_round(&mut self) {
        let (is_whole, mut round) = (!self.must_stop(), std::mem::take(&mut self.round));
        round.failures.retain(|failed| failed.is_sure || is_whole);
        round.executions = round.executions.max(round.failures.len() as u64);
        self.kept.absorb(round, self.threads);
    }

    /// `names` are in the order of the outcomes' values, which leave out those that were not yet known.
    pub(super) fn report(self, names: &[String]) -> Report {
        let Counts { executions, dead_branches, outcomes, outcomes_cut, failures, cut_short } = self.kept;
        let order = (0..names.len()).sorted_by_key(|&index| &names[index]).collect_vec();
        let named = |values: Vec<u64>| match self.threads {
            Some(_) => values,
            None => order.iter().map(|&index| values.get(index).copied().unwrap_or(0)).collect(),
        };
        let outcomes = outcomes.into_iter().map(|(values, (count, racy))| Outcome {
            values: named(values),
            count,
            racy,
        });
        let merge = |a: Outcome, b: Outcome| match a.values == b.values {
            true => Ok(Outcome { count: a.count + b.count, racy: a.racy || b.racy, ..a }),
            false => Err((a, b)),
        };
        let failures = failures
            .into_iter()
            .sorted_by_key(|failed| failed.events)
            .unique_by(|failed| (failed.kind.0 as u8, failed.kind.1.map(|it| it as u8)));
        Report {
            executions,
            dead_branches,
            observed: order.iter().map(|&index| names[index].clone()).collect(),
            outcomes: outcomes.sorted().coalesce(merge).collect(),
            outcomes_cut,
            failures: failures.map(|failed| failed.trace).collect(),
            cut_short: cut_short.or(self.stopped).or((executions == 0).then_some(Cut::NoExecution)),
        }
    }
}

impl Counts {
    fn absorb(&mut self, other: Counts, threads: Option<&Threads>) {
        self.executions += other.executions;
        self.dead_branches += other.dead_branches;
        self.outcomes_cut |= other.outcomes_cut;
        other.outcomes.into_iter().for_each(|(values, seen)| self.add(values, seen, threads));
        self.failures.extend(other.failures);
        self.cut_short = self.cut_short.take().or(other.cut_short);
    }

    /// Past the limit, only forbidden outcomes are added, and as many again.
    fn add(&mut self, values: Vec<u64>, (count, racy): (u64, bool), threads: Option<&Threads>) {
        let is_forbidden =
            threads.and_then(|it| it.forbid.as_ref()).is_some_and(|forbid| forbid.holds(&values));
        if self.outcomes.len() >= MOST_OUTCOMES * (1 + usize::from(is_forbidden))
            && !self.outcomes.contains_key(&values)
        {
            self.outcomes_cut = true;
            return;
        }
        let seen = self.outcomes.entry(values).or_default();
        *seen = (seen.0 + count, seen.1 || racy);
    }
}
