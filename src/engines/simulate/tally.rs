//! What some runs have found. It does not matter in which order, or on which core.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use itertools::Itertools;

use super::Simulation;
use super::ending::Ending;
use super::run::Ran;
use crate::engines::cpu::World;
use crate::engines::explore::{MOST_OUTCOMES, Outcome};
use crate::engines::unfold::{Cut, Report};

const MOST_LINES: usize = 5;

#[derive(Default)]
pub(super) struct Tally {
    pub runs: u64,
    pub broken_runs: u64,
    /// By the names that a run observed, if it has any, and then by their values.
    pub outcomes: BTreeMap<(Vec<String>, Vec<u64>), u64>,
    pub outcomes_cut: bool,
    pub last_lines: BTreeMap<String, u64>,
    pub most_accesses: u64,
    pub work: u64,
    /// These have the number of the run.
    pub first_broken: Option<u64>,
    pub first_cut: Option<(u64, Cut)>,
    /// It left out runs that were wanted.
    pub has_given_up: bool,
}

impl Tally {
    pub(super) fn add(&mut self, number: u64, ran: Ran, world: &World) {
        self.most_accesses = self.most_accesses.max(ran.steps);
        if ran.ending.is_failure() {
            self.broken_runs += 1;
            self.first_broken.get_or_insert(number);
            let output = String::from_utf8_lossy(&world.output);
            if let Some(line) = output.lines().rfind(|line| !line.trim().is_empty()) {
                count(&mut self.last_lines, line.to_owned(), 1);
            }
        }
        match ran.ending {
            Ending::Rejected => return,
            Ending::Cut(cut) => {
                self.first_cut.get_or_insert((number, cut));
                return;
            }
            Ending::Finished(values) | Ending::Forbidden(values) => {
                self.outcomes_cut |= !count(&mut self.outcomes, (world.names.clone(), values), 1);
            }
            Ending::Crash { .. } | Ending::Hang(_) => {}
        }
        self.runs += 1;
    }

    pub(super) fn join(mut self, other: Tally) -> Tally {
        for (outcome, runs) in other.outcomes {
            self.outcomes_cut |= !count(&mut self.outcomes, outcome, runs);
        }
        other.last_lines.into_iter().for_each(|(line, runs)| _ = count(&mut self.last_lines, line, runs));
        Tally {
            runs: self.runs + other.runs,
            broken_runs: self.broken_runs + other.broken_runs,
            outcomes_cut: self.outcomes_cut || other.outcomes_cut,
            most_accesses: self.most_accesses.max(other.most_accesses),
            work: self.work + other.work,
            first_broken: self.first_broken.into_iter().chain(other.first_broken).min(),
            first_cut: self.first_cut.into_iter().chain(other.first_cut).min_by_key(|(number, _)| *number),
            has_given_up: self.has_given_up || other.has_given_up,
            ..self
        }
    }

    /// It has no failure yet.
    pub(super) fn finish(self) -> Simulation {
        let observed =
            self.outcomes.keys().flat_map(|(names, _)| names).cloned().sorted().dedup().collect_vec();
        let mut outcomes = BTreeMap::<Vec<u64>, u64>::new();
        for ((names, values), runs) in self.outcomes {
            let value = |name| names.iter().position(|it| it == name).map_or(0, |index| values[index]);
            let values = if observed.is_empty() { values } else { observed.iter().map(value).collect() };
            *outcomes.entry(values).or_default() += runs;
        }
        let report = Report {
            executions: self.runs,
            observed,
            outcomes: outcomes
                .into_iter()
                .map(|(values, count)| Outcome { values, count, racy: false })
                .collect(),
            outcomes_cut: self.outcomes_cut,
            cut_short: self.first_cut.map(|(_, cut)| cut),
            ..Report::default()
        };
        let last_lines = self.last_lines.into_iter().sorted_by_key(|(_, runs)| Reverse(*runs));
        Simulation {
            report,
            broken_runs: self.broken_runs,
            last_lines: last_lines.take(MOST_LINES).collect(),
            most_accesses: self.most_accesses,
            shrunk: None,
        }
    }
}

/// Whether there was room.
fn count<K: Ord>(counts: &mut BTreeMap<K, u64>, key: K, runs: u64) -> bool {
    let has_room = counts.len() < MOST_OUTCOMES || counts.contains_key(&key);
    if has_room {
        *counts.entry(key).or_default() += runs;
    }
    has_room
}
