//! Builds and searches versions of the code, each once, and first where others have failed.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::code::Version;
use super::failure::{Failure, Outcome};
use super::mirror::Mirrors;
use super::subject::{Subject, Target};
use crate::base::progress::Progress;
use crate::engines::explore::Options;
use crate::judge::run::stop_requested;
use crate::tools::search::fix::solver::Halt;

/// How many tests cost little more to build than one.
const CASES_AT_ONCE: usize = 32;

/// A case on a target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Check {
    pub target: usize,
    pub case: usize,
}

pub(super) enum Standing {
    Holds,
    Fails(Check, Arc<Failure>),
    /// Nothing failed, and this is why that is no pass.
    Open(String),
}

type Known = FxHashMap<([u8; 32], Check), Outcome>;

pub(super) struct Trials<'a> {
    pub subject: &'a dyn Subject,
    /// Those that a version must pass.
    pub required: Vec<Check>,
    /// Those of them that some version did not.
    pub watched: Vec<Check>,
    mirrors: Mirrors,
    options: Options,
    progress: &'a Progress,
    known: Mutex<Known>,
}

impl<'a> Trials<'a> {
    pub(super) fn new(
        subject: &'a dyn Subject,
        mirrors: Mirrors,
        options: Options,
        progress: &'a Progress,
    ) -> Trials<'a> {
        let (required, watched, known) = (Vec::new(), Vec::new(), Mutex::default());
        let trials = Trials { subject, required, watched, mirrors, options, progress, known };
        Trials { required: trials.all(), ..trials }
    }

    pub(super) fn all(&self) -> Vec<Check> {
        let targets = self.subject.targets().iter().enumerate();
        targets.flat_map(|(target, it)| it.cases.iter().map(move |&case| Check { target, case })).collect()
    }

    pub(super) fn target(&self, check: Check) -> &'a Target {
        &self.subject.targets()[check.target]
    }

    /// `swap (compiled on aarch64, gcc 12.2.0 -O2)`.
    pub(super) fn label(&self, check: Check) -> String {
        let name = self.subject.test(check.case).map_or(self.subject.name(), |(name, _)| name);
        format!("{name} ({})", self.target(check).label())
    }

    pub(super) fn excuse(&mut self, is_excused: impl Fn(Check) -> bool) {
        self.required.retain(|&check| !is_excused(check));
        self.watched.retain(|&check| !is_excused(check));
    }

    pub(super) fn poll(&self) -> Result<(), Halt> {
        stop_requested(&self.options).map_or(Ok(()), |limit| Err(Halt::Limit(limit)))
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// In order. Each target takes one build.
    pub(super) fn outcomes(&self, version: &Version, checks: &[Check]) -> Result<Vec<Outcome>, Halt> {
        let key = |&check: &Check| (version.digest, check);
        let fresh = checks.iter().filter(|check| !self.known().contains_key(&key(check)));
        let fresh = fresh.map(|check| (check.target, check.case)).into_group_map();
        fresh.into_par_iter().try_for_each(|(target, cases)| {
            self.poll()?;
            let run = || {
                self.mirrors
                    .view(version, |view| self.subject.run(view, &self.subject.targets()[target], &cases))
            };
            let outcomes = self.progress.step(self.subject.name(), run);
            self.poll()?;
            self.known().extend(cases.iter().map(|&case| key(&Check { target, case })).zip(outcomes?));
            Ok::<_, Halt>(())
        })?;
        let known = self.known();
        Ok(checks.iter().map(|check| known[&key(check)].clone()).collect())
    }

    pub(super) fn outcome(&self, version: &Version, check: Check) -> Result<Outcome, Halt> {
        Ok(self.outcomes(version, &[check])?.swap_remove(0))
    }

    pub(super) fn headline(&self, version: &Version, check: Check) -> Result<Option<String>, Halt> {
        Ok(self.mirrors.view(version, |view| self.subject.headline(view, self.target(check)))?)
    }

    /// Whether none of these objects. They are taken a build at a time.
    pub(super) fn passes(&self, version: &Version, checks: &[Check]) -> Result<bool, Halt> {
        for batch in batches(checks) {
            if self.outcomes(version, batch)?.iter().any(Outcome::objects) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// It holds only once every required check has been made on this very text.
    pub(super) fn judge(&mut self, version: &Version) -> Result<Standing, Halt> {
        let (watched, required) = (self.watched.clone(), self.required.clone());
        let by_target = required.chunk_by(|a, b| a.target == b.target).collect_vec();
        let (first, rest) = by_target.split_at(by_target.len().min(1));
        let side_by_side =
            first.chunks(1).chain(rest.chunks(rayon::current_num_threads())).map(<[_]>::concat);
        let mut standing = Standing::Holds;
        for checks in batches(&watched).map(<[_]>::to_vec).chain(side_by_side) {
            let outcomes = self.outcomes(version, &checks)?;
            for (check, outcome) in checks.into_iter().zip(outcomes).filter(|(_, outcome)| outcome.objects())
            {
                // Targets are much alike, so the next is watched only once this one passes.
                let is_another =
                    matches!(standing, Standing::Fails(first, _) if first.target != check.target);
                if !is_another && !self.watched.contains(&check) {
                    self.watched.push(check);
                }
                standing = match (standing, outcome) {
                    (Standing::Holds | Standing::Open(_), Outcome::Fails(failure)) => {
                        Standing::Fails(check, failure)
                    }
                    (Standing::Holds, Outcome::Unknown(why) | Outcome::Unbuilt(why)) => {
                        Standing::Open(format!("{}: {why}", self.label(check)))
                    }
                    (standing, _) => standing,
                };
            }
            if matches!(standing, Standing::Fails(..)) {
                break;
            }
        }
        // Next time, what fails goes first and what passes last.
        let known = self.known.get_mut().unwrap_or_else(PoisonError::into_inner);
        self.watched.sort_by_key(|&check| match known.get(&(version.digest, check)) {
            Some(Outcome::Fails(_)) => 0,
            None => 1,
            Some(_) => 2,
        });
        Ok(standing)
    }
}

fn batches(checks: &[Check]) -> impl Iterator<Item = &[Check]> {
    checks.chunk_by(|a, b| a.target == b.target).flat_map(|same| same.chunks(CASES_AT_ONCE))
}
