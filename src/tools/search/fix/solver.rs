//! The cheapest choices under which every check passes.
//!
//! It tries the cheapest picks that nothing rules out yet. A check that fails is made as strong as it
//! can be while it still fails, which rules out everything weaker: some site must go beyond that. So
//! the first picks to pass are the cheapest. Each answer is checked in full, and so is each way of
//! weakening it at one site.

use std::sync::Mutex;

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};

use super::cover::{Choices, Clause, Cover, holds, members};
use crate::base::error::Error;
use crate::engines::explore::{Limit, Options};
use crate::judge::run::stop_requested;
use crate::program::Program;
use crate::tools::search::Target;

/// How many tests are checked between two looks at what failed.
const TESTS_AT_ONCE: usize = 16;
/// The most ways to rule out earlier answers that are tried in search of another.
const MAX_RESTRICTIONS: usize = 2_000;

/// A place with choices. The first is the cheapest, and none comes before a weaker one.
#[derive(Clone, Debug)]
pub(super) struct Site {
    pub costs: Vec<u64>,
    /// For each choice, those that it is at least as strong as.
    pub implied: Vec<Choices>,
}

impl Site {
    pub(super) fn new<T>(choices: &[T], cost: impl Fn(&T) -> u64, implies: impl Fn(&T, &T) -> bool) -> Site {
        let below = |(own, strong): (usize, &T)| {
            choices[..own]
                .iter()
                .positions(|weak| implies(strong, weak))
                .fold(1 << own, |set, choice| set | 1 << choice)
        };
        let implied: Vec<Choices> = choices.iter().enumerate().map(below).collect();
        // Of two that cost the same, the weaker wins. The sum of these stays below one unit of cost.
        let costs = choices
            .iter()
            .zip(&implied)
            .map(|(choice, below)| (cost(choice) << 12) + u64::from(below.count_ones()) - 1);
        Site { costs: costs.collect(), implied }
    }

    fn all(&self) -> Choices {
        (1 << self.costs.len()) - 1
    }

    fn at_least(&self, pick: u8) -> Choices {
        members(self.all())
            .filter(|&choice| self.implied[choice] >> pick & 1 == 1)
            .fold(0, |set, choice| set | 1 << choice)
    }
}

/// Tests that depend on some choices.
pub(super) trait Problem: Sync {
    fn sites(&self) -> &[Site];
    /// For each test, the sites that bear on it. Quick tests come first.
    fn tests(&self) -> &[Vec<usize>];
    fn expand(&self, test: usize, picks: &[u8]) -> Result<Program, Error>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Status {
    Passes,
    Fails,
    Unknown,
}

/// A test on a target, by their indices.
pub(super) type Check = (usize, usize);

/// What ends a search early.
pub(super) enum Halt {
    Limit(Limit),
    Error(Error),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Halt {
        Halt::Error(error)
    }
}

pub(super) struct Solver<'a, P> {
    problem: &'a P,
    pub targets: Vec<Target>,
    options: Options,
    /// By check, and by the picks that bear on it.
    known: Mutex<FxHashMap<(Check, Vec<u8>), Status>>,
    /// What each failure has taught, and the target that it was on.
    lessons: Vec<(usize, Clause)>,
}

impl<'a, P: Problem> Solver<'a, P> {
    pub(super) fn new(problem: &'a P, targets: Vec<Target>, options: Options) -> Solver<'a, P> {
        let options = Options { first_failure: true, ..options };
        Solver { problem, targets, options, known: Mutex::default(), lessons: Vec::new() }
    }

    pub(super) fn status(&self, check @ (test, target): Check, picks: &[u8]) -> Result<Status, Halt> {
        let key = (check, self.problem.tests()[test].iter().map(|&site| picks[site]).collect_vec());
        if let Some(&status) = self.known().get(&key) {
            return Ok(status);
        }
        let (target, mut status) = (&self.targets[target], Status::Passes);
        for program in target.lower(self.problem.expand(test, picks)?) {
            let (exploration, _) = target.explore(&program, &self.options);
            if !exploration.failures.is_empty() {
                status = Status::Fails;
            } else if exploration.cut_short.is_some() && status == Status::Passes {
                status = Status::Unknown;
            }
        }
        self.poll()?;
        self.known().insert(key, status);
        Ok(status)
    }

    fn known(&self) -> std::sync::MutexGuard<'_, FxHashMap<(Check, Vec<u8>), Status>> {
        self.known.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn poll(&self) -> Result<(), Halt> {
        stop_requested(&self.options).map_or(Ok(()), |limit| Err(Halt::Limit(limit)))
    }

    pub(super) fn strongest(&self) -> Vec<u8> {
        self.problem.sites().iter().map(|site| site.costs.len() as u8 - 1).collect()
    }

    /// Of each test among `tests`, the first check on `targets` that does not pass.
    pub(super) fn unmet(
        &self,
        tests: &[usize],
        targets: &[usize],
        picks: &[u8],
    ) -> Result<Vec<(Check, Status)>, Halt> {
        let first = |&test: &usize| {
            let statuses =
                targets.iter().map(|&target| Ok(((test, target), self.status((test, target), picks)?)));
            statuses.into_iter().find(|result| !matches!(result, Ok((_, Status::Passes))))
        };
        tests.par_iter().filter_map(first).collect()
    }

    /// Some checks that do not pass, if there are any. It looks only at tests with the site, if given.
    fn some_unmet(&self, targets: &[usize], picks: &[u8], site: Option<usize>) -> Result<Vec<Check>, Halt> {
        let tests =
            self.problem.tests().iter().positions(|sites| site.is_none_or(|site| sites.contains(&site)));
        for tests in tests.collect_vec().chunks(if site.is_some() { 2 } else { TESTS_AT_ONCE }) {
            let unmet = self.unmet(tests, targets, picks)?;
            if !unmet.is_empty() {
                return Ok(unmet.into_iter().map(|(check, _)| check).collect());
            }
        }
        Ok(Vec::new())
    }

    /// Raises `sites` in `picks` as far as the check still does not pass.
    fn raise(&self, check: Check, sites: &[usize], picks: &mut Vec<u8>) -> Result<(), Halt> {
        let above = |site: usize| {
            members(self.problem.sites()[site].at_least(picks[site])).rev().map(move |choice| (site, choice))
        };
        // Several sites go to the top together, or are split. One site tries each choice from the top.
        let attempts = match *sites {
            [site] => above(site).map(|raised| vec![raised]).collect(),
            _ => vec![sites.iter().filter_map(|&site| above(site).next()).collect_vec()],
        };
        for attempt in attempts {
            let mut stronger = picks.clone();
            attempt.into_iter().for_each(|(site, choice)| stronger[site] = choice as u8);
            if self.status(check, &stronger)? != Status::Passes {
                *picks = stronger;
                return Ok(());
            }
        }
        let (first, second) = sites.split_at(sites.len() / 2);
        self.raise(check, first, picks)?;
        self.raise(check, second, picks)
    }

    fn lesson(&self, check: Check, picks: &[u8]) -> Result<(usize, Clause), Halt> {
        let (sites, mut picks) = (&self.problem.tests()[check.0], picks.to_vec());
        self.raise(check, sites, &mut picks)?;
        let beyond = |&index: &usize| {
            let site = &self.problem.sites()[index];
            (index, site.all() & !site.implied[usize::from(picks[index])])
        };
        Ok((check.1, sites.iter().map(beyond).filter(|&(_, choices)| choices != 0).collect()))
    }

    fn cheapest(&self, targets: &[usize], domains: &[Choices]) -> Result<Option<Vec<u8>>, Halt> {
        let clauses = self
            .lessons
            .iter()
            .filter(|(target, _)| targets.contains(target))
            .map(|(_, clause)| clause.clone());
        let costs = self.problem.sites().iter().map(|site| site.costs.clone()).collect_vec();
        let cover = Cover { costs: &costs, must_stop: &|| self.poll().is_err() };
        let picks = cover.cheapest(&clauses.unique().collect_vec(), domains);
        self.poll().map(|()| picks)
    }

    fn cost(&self, picks: &[u8]) -> u64 {
        self.problem.sites().iter().zip(picks).map(|(site, &pick)| site.costs[usize::from(pick)]).sum()
    }

    /// Adds to `answers` up to `most` minimal ones that pass on `targets`, cheapest first. Returns
    /// whether there are certainly no others.
    pub(super) fn solve(
        &mut self,
        targets: &[usize],
        most: usize,
        answers: &mut Vec<Vec<u8>>,
    ) -> Result<bool, Halt> {
        let everything = self.problem.sites().iter().map(Site::all).collect_vec();
        let mut tried = FxHashSet::from_iter([everything.clone()]);
        // Each entry is some domains, with picks that were once the cheapest in them.
        let mut queue = Vec::from_iter(self.cheapest(targets, &everything)?.map(|picks| (picks, everything)));
        while let Some(next) = queue.iter().position_min_by_key(|(picks, _)| self.cost(picks)) {
            let (picks, domains) = queue.remove(next);
            if !self.passes_or_teaches(targets, &picks)? {
                queue.extend(self.cheapest(targets, &domains)?.map(|picks| (picks, domains)));
                continue;
            }
            let answer = self.weakest_below(targets, picks.clone())?;
            if !answers.contains(&answer) {
                if answers.len() == most {
                    return Ok(false);
                }
                answers.push(answer);
            }
            if most == 1 || tried.len() > MAX_RESTRICTIONS {
                return Ok(false);
            }
            // Any other minimal answer does without one of this one's picks.
            for (index, &pick) in picks.iter().enumerate().filter(|(_, pick)| **pick > 0) {
                let mut domains = domains.clone();
                domains[index] &= !self.problem.sites()[index].at_least(pick);
                if tried.insert(domains.clone()) {
                    queue.extend(self.cheapest(targets, &domains)?.map(|picks| (picks, domains)));
                }
            }
        }
        Ok(true)
    }

    fn passes_or_teaches(&mut self, targets: &[usize], picks: &[u8]) -> Result<bool, Halt> {
        if self.lessons.iter().any(|(target, clause)| targets.contains(target) && !holds(clause, picks)) {
            return Ok(false);
        }
        let unmet = self.some_unmet(targets, picks, None)?;
        let lessons: Vec<_> =
            unmet.par_iter().map(|&check| self.lesson(check, picks)).collect::<Result<_, _>>()?;
        self.lessons.extend(lessons);
        Ok(unmet.is_empty())
    }

    /// Confirms that no site of `picks` can be weaker, which is so unless strength misleads somewhere.
    fn weakest_below(&self, targets: &[usize], mut picks: Vec<u8>) -> Result<Vec<u8>, Halt> {
        'again: loop {
            for (index, site) in self.problem.sites().iter().enumerate() {
                let own = usize::from(picks[index]);
                for choice in members(site.implied[own]).filter(|&choice| choice != own) {
                    let mut weaker = picks.clone();
                    weaker[index] = choice as u8;
                    if self.some_unmet(targets, &weaker, Some(index))?.is_empty() {
                        picks = weaker;
                        continue 'again;
                    }
                }
            }
            return Ok(picks);
        }
    }

    /// Whether any check so far got no answer.
    pub(super) fn met_unknown(&self) -> bool {
        self.known().values().any(|&status| status == Status::Unknown)
    }
}
