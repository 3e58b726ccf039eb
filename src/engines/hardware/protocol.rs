//! Reads what the harness prints (`c/print.h`). A run counts only when all of it has come, in its
//! turn, and adds up.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::error::Error;
use super::machine::parse_description;
use crate::program::findings::{self, Control};

/// How many outcomes of one test are listed, besides failures. It is the harness's limit too.
pub(super) const MAX_OUTCOMES: usize = 32_768;
pub(super) const FORBIDDEN: u64 = 1;
pub(super) const ALLOWED: u64 = 2;

/// All that one program has reported.
#[derive(Debug)]
pub(crate) struct Transcript {
    pub machine: Option<findings::Machine>,
    pub seed: u64,
    /// How many runs each test is to get.
    pub runs: u64,
    pub cases: Vec<Counts>,
    /// The first line that made no sense. Nothing after it is believed.
    garbled: Option<String>,
    /// The case that is running.
    current: usize,
    pending: Vec<Row>,
    name: String,
}

/// The finished runs of one test.
#[derive(Debug, Default)]
pub(crate) struct Counts {
    pub runs: u64,
    pub broken_runs: u64,
    pub iterations: u64,
    pub broken_iterations: u64,
    pub nanoseconds: u64,
    /// The marks and the count of each outcome.
    pub outcomes: BTreeMap<Vec<u64>, (u64, u64)>,
    /// By a bit for each fault, under the number of the thread, from 1, in the high half.
    pub faults: BTreeMap<u64, u64>,
    /// Iterations whose outcome found no room.
    pub unlisted: u64,
    pub control: Option<Control>,
    pub provoked_by: Option<String>,
    pub end: Option<End>,
    values: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum End {
    Done,
    Killed { signal: i32 },
    Stalled,
}

#[derive(Debug)]
struct Row {
    count: u64,
    marks: u64,
    faults: u64,
    values: Vec<u64>,
}

impl Transcript {
    /// For the machine `name`, and cases that observe these numbers of values.
    pub(crate) fn new(name: &str, values: impl IntoIterator<Item = usize>) -> Transcript {
        Transcript {
            machine: None,
            seed: 0,
            runs: 0,
            cases: values.into_iter().map(|values| Counts { values, ..Counts::default() }).collect(),
            garbled: None,
            current: 0,
            pending: Vec::new(),
            name: name.to_owned(),
        }
    }

    /// How many cases have ended.
    pub(super) fn ended(&self) -> usize {
        self.current
    }

    /// Whether it is all there, now that no more will come.
    pub(crate) fn check(&self) -> Result<(), Error> {
        let machine = self.name.clone();
        match self.garbled.clone() {
            Some(line) => Err(Error::Garbled { machine, line }),
            None if self.current < self.cases.len() => Err(Error::Truncated { machine }),
            None => Ok(()),
        }
    }

    /// An error for each of the cases, whose names these are, that lost a run.
    pub(crate) fn lost<'a>(&self, names: impl IntoIterator<Item = &'a str>) -> Vec<Error> {
        let lost = self.cases.iter().zip(names).filter_map(|(case, name)| {
            let end = case.end.filter(|&end| end != End::Done)?;
            Some(Error::Lost { machine: self.name.clone(), test: name.to_owned(), end })
        });
        lost.collect()
    }

    /// Lines that are not the harness's, such as a login's greeting, are passed over.
    pub(crate) fn read(&mut self, line: &str) {
        if self.garbled.is_none() && self.understand(line).is_none() {
            self.garbled = Some(line.chars().take(100).collect());
        }
    }

    fn understand(&mut self, line: &str) -> Option<()> {
        let (kind, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        match kind {
            "litmus-machine" if self.machine.is_some() => return None,
            "litmus-machine" => self.machine = Some(parse_description(&self.name, line)?),
            "litmus-seed" => [self.seed, self.runs] = numbers(rest)?.try_into().ok()?,
            "litmus-outcome" => self.outcome(&numbers(rest)?)?,
            "litmus-run" => {
                let (role, counts) = self.about_current(rest)?.split_once(' ')?;
                self.run(role, numbers(counts.strip_suffix(" .")?)?.try_into().ok()?)?;
            }
            "litmus-best" => self.cases.get_mut(self.current)?.provoked_by = Some(rest.to_owned()),
            "litmus-done" => {
                let complete = self.runs > 0 && self.cases.get(self.current)?.runs == self.runs;
                (complete && self.about_current(rest)? == ".").then(|| self.end(End::Done))?;
            }
            "litmus-lost" => match self.about_current(rest)?.strip_suffix(" .")?.parse().ok()? {
                0 => self.end(End::Stalled),
                signal => self.end(End::Killed { signal }),
            },
            _ => {}
        }
        Some(())
    }

    /// What follows the number of the current case.
    fn about_current<'a>(&self, fields: &'a str) -> Option<&'a str> {
        let (case, rest) = fields.split_once(' ')?;
        let expected = self.machine.is_some() && self.current < self.cases.len();
        (expected && case.parse() == Ok(self.current)).then_some(rest)
    }

    fn end(&mut self, end: End) {
        self.cases[self.current].end = Some(end);
        self.pending.clear();
        self.current += 1;
    }

    fn outcome(&mut self, fields: &[u64]) -> Option<()> {
        let &[count, marks, faults, ref values @ ..] = fields else { return None };
        let fits = values.len() == self.cases.get(self.current)?.values && self.pending.len() < MAX_OUTCOMES;
        fits.then(|| self.pending.push(Row { count, marks, faults, values: values.to_vec() }))
    }

    fn run(&mut self, role: &str, [number, iterations, broken, unlisted, time]: [u64; 5]) -> Option<()> {
        let case = &mut self.cases[self.current];
        (broken <= iterations).then_some(())?;
        if role == "control" {
            let control = case.control.get_or_insert_default();
            control.iterations = control.iterations.checked_add(iterations)?;
            control.broken_iterations += broken;
            return Some(());
        }
        let total = self.pending.iter().try_fold(unlisted, |sum, row| sum.checked_add(row.count))?;
        let failing = self.pending.iter().filter(|row| row.faults != 0 || row.marks & FORBIDDEN != 0);
        let failures: u64 = failing.map(|row| row.count).sum();
        let adds_up = total == iterations && (failures..=failures + unlisted).contains(&broken);
        (role == "test" && number == case.runs && iterations > 0 && adds_up).then_some(())?;
        case.iterations = case.iterations.checked_add(iterations)?;
        case.runs += 1;
        case.broken_runs += u64::from(broken > 0);
        case.broken_iterations += broken;
        case.nanoseconds = case.nanoseconds.saturating_add(time);
        case.unlisted += unlisted;
        self.pending.drain(..).for_each(|row| case.add(row));
        Some(())
    }
}

impl Counts {
    fn add(&mut self, Row { count, marks, faults, values }: Row) {
        let room = if marks & FORBIDDEN == 0 { MAX_OUTCOMES } else { 2 * MAX_OUTCOMES };
        if faults != 0 {
            *self.faults.entry(faults).or_default() += count;
        } else if self.outcomes.len() < room || self.outcomes.contains_key(&values) {
            self.outcomes.entry(values).or_insert((marks, 0)).1 += count;
        } else {
            self.unlisted += count;
        }
    }
}

fn numbers(fields: &str) -> Option<Vec<u64>> {
    fields.split(' ').map(str::parse).try_collect().ok()
}
