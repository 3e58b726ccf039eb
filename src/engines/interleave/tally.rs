//! What the executions of one search add up to, and when the search is to stop.

use std::collections::BTreeMap;
use std::time::Instant;

use super::world::{Status, World};
use super::{Cut, Search};
use crate::base::interrupt;
use crate::engines::explore::{Limit, Options, Outcome};
use crate::program::Fault;
use crate::program::execution::Failure;

/// Starting a thread costs a runtime about as much as this many accesses.
const THREAD_COST: u64 = 8;

/// A way in which an execution went wrong.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Symptom {
    Forbidden(Vec<u64>),
    Fault(Fault),
    /// On the element with this name.
    Race(String),
    Hang,
}

impl Symptom {
    pub(super) fn is_kind_of(&self, failure: &Failure) -> bool {
        match (self, failure) {
            (Symptom::Fault(ours), Failure::Fault { fault, .. }) => ours == fault,
            (Symptom::Forbidden(_), Failure::Forbidden { .. })
            | (Symptom::Race(_), Failure::Race { .. })
            | (Symptom::Hang, Failure::Hang { .. }) => true,
            _ => false,
        }
    }
}

pub(super) struct Tally {
    deadline: Option<Instant>,
    outcomes: BTreeMap<Vec<u64>, Outcome>,
    executions: u64,
    /// In accesses.
    work: u64,
    any_failed: bool,
    pub cut_short: Option<Cut>,
}

impl Tally {
    pub(super) fn new(options: &Options) -> Tally {
        Tally {
            deadline: options.deadline,
            outcomes: BTreeMap::new(),
            executions: 0,
            work: 0,
            any_failed: false,
            cut_short: None,
        }
    }

    /// Counts an execution that is over, and returns what went wrong in it.
    pub(super) fn add(&mut self, world: &World) -> Vec<Symptom> {
        self.executions += 1;
        self.work += (world.steps.len() + world.memory.len() / 2) as u64
            + THREAD_COST * (world.status.len() as u64 + 1);
        let mut symptoms: Vec<Symptom> =
            world.races.iter().map(|&slot| Symptom::Race(world.code.name(slot))).collect();
        for status in &world.status {
            match *status {
                Status::Faulted(fault, _) => symptoms.push(Symptom::Fault(fault)),
                Status::Limited(limit) => drop(self.cut_short.get_or_insert(Cut::Limit(limit))),
                _ => {}
            }
        }
        if world.is_finished() {
            let outcome = world.outcome();
            if world.code.program.forbid.as_ref().is_some_and(|forbid| forbid.holds(&outcome)) {
                symptoms.push(Symptom::Forbidden(outcome.clone()));
            }
            let racy = !world.races.is_empty();
            let entry =
                self.outcomes.entry(outcome.clone()).or_insert(Outcome { values: outcome, count: 0, racy });
            entry.count += 1;
            entry.racy |= racy;
        } else if world.hung().is_some() {
            symptoms.push(Symptom::Hang);
        }
        self.any_failed |= !symptoms.is_empty();
        symptoms
    }

    /// Whether there is to be no further execution. If so, it notes why.
    pub(super) fn must_stop(&mut self, budget: u64) -> bool {
        let cut = if interrupt::requested() {
            Cut::Limit(Limit::Interrupted)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Cut::Limit(Limit::Timeout)
        } else if self.work >= budget {
            Cut::Budget
        } else {
            return false;
        };
        self.cut_short = Some(cut);
        true
    }

    /// The search so far, without its failures.
    pub(super) fn search(&self) -> Search {
        Search {
            outcomes: self.outcomes.values().cloned().collect(),
            cut_short: self
                .cut_short
                .clone()
                .or((self.outcomes.is_empty() && !self.any_failed).then_some(Cut::NoneEnded)),
            executions: self.executions,
            ..Search::default()
        }
    }
}
