//! Runs sketches under both backends, a batch at a time.

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashSet;

use super::alphabet::{Alphabet, Change, same_code};
use crate::base::error::Error;
use crate::engines::explore::{Limit, Options};
use crate::judge::run::stop_requested;
use crate::program::{Operation, Width};
use crate::read::lang::Test;
use crate::tools::search::Judge;
use crate::tools::search::judge::{Behaviour, Built, Mishap};
use crate::tools::search::sketch::{Act, Sketch};

/// Enough to keep the cores and a compiler busy, and few enough to keep memory small.
const BATCH: usize = 2048;

/// What the new backend allows and the old one does not.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Novelty {
    /// As few parts of an outcome, by index and value, as the old backend still never gives.
    Outcome(Vec<(usize, u64)>),
    Mishap(Mishap),
}

#[derive(Clone, Debug)]
pub(super) struct Hit {
    pub sketch: Sketch,
    pub novelty: Novelty,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    /// Under the new backend it does only what interleavings do, and so it will with more barriers.
    Settled,
    Alike,
    Novel(Novelty),
    /// A search was cut short, or never began.
    Unknown,
}

/// A sketch, and what its interleavings give if the caller wants to know whether it is settled.
pub(super) type Job<'a> = (Sketch, Option<&'a Behaviour>);

pub(super) struct Comparer<'a> {
    pub old: &'a Judge,
    pub new: &'a Judge,
    pub alphabet: &'a Alphabet,
    pub options: Options,
    progress: &'a (dyn Fn(u64, u64) + Sync),
    /// The programs that were run under a model.
    pub explored: u64,
    pub unknown: u64,
    pub stopped: Option<Limit>,
    /// What the programs that were run are made of.
    pub tried: FxHashSet<Act>,
    /// The narrow widths at which only the old backend has an operation.
    pub lost_widths: Vec<(Operation, Width)>,
    /// The operands are those that the alphabet has probed, so it knows which code is unchanged.
    probed: bool,
}

impl<'a> Comparer<'a> {
    pub(super) fn new(
        old: &'a Judge,
        new: &'a Judge,
        alphabet: &'a Alphabet,
        options: Options,
        progress: &'a (dyn Fn(u64, u64) + Sync),
    ) -> Comparer<'a> {
        Comparer {
            old,
            new,
            alphabet,
            options,
            progress,
            explored: 0,
            unknown: 0,
            stopped: None,
            tried: FxHashSet::default(),
            lost_widths: Vec::new(),
            probed: true,
        }
    }

    pub(super) fn is_stopped(&mut self) -> bool {
        self.stopped = self.stopped.or_else(|| stop_requested(&self.options));
        self.stopped.is_some()
    }

    /// Whether it is known to be the same code under both backends.
    pub(super) fn is_unchanged(&self, sketch: &Sketch) -> bool {
        self.probed && sketch.steps().all(|step| self.alphabet.change(step.letter.act) == Change::None)
    }

    /// What each does under the old backend, if all its threads take turns.
    pub(super) fn interleavings(&mut self, sketches: &[Sketch]) -> Result<Vec<Behaviour>, Error> {
        let tests: Vec<Test> = sketches.par_iter().map(Sketch::test).collect();
        let built = self.old.build(&tests.iter().collect_vec())?;
        let options = self.options;
        let of = |built: Built| built.map(|it| Behaviour::interleaved(&it, &options)).unwrap_or_default();
        Ok(built.into_par_iter().map(of).collect())
    }

    pub(super) fn compare(&mut self, jobs: &[Job]) -> Result<Vec<Finding>, Error> {
        let mut findings = vec![Finding::Alike; jobs.len()];
        let needed =
            (0..jobs.len()).filter(|&index| jobs[index].1.is_some() || !self.is_unchanged(&jobs[index].0));
        let needed = needed.collect_vec();
        let planned = self.explored + needed.len() as u64;
        for batch in needed.chunks(BATCH) {
            let results = match self.is_stopped() {
                true => vec![Finding::Unknown; batch.len()],
                false => self.batch(&batch.iter().map(|&index| &jobs[index]).collect_vec())?,
            };
            for (&index, finding) in batch.iter().zip(results) {
                *(if finding == Finding::Unknown { &mut self.unknown } else { &mut self.explored }) += 1;
                self.tried.extend(jobs[index].0.steps().map(|step| step.letter.act));
                findings[index] = finding;
            }
            (self.progress)(self.explored, planned);
        }
        Ok(findings)
    }

    /// For each sketch, the hit that it is.
    pub(super) fn hits(&mut self, sketches: Vec<Sketch>) -> Result<Vec<Option<Hit>>, Error> {
        let jobs = sketches.into_iter().map(|sketch| (sketch, None)).collect_vec();
        let findings = self.compare(&jobs)?;
        let hit = |((sketch, _), finding)| match finding {
            Finding::Novel(novelty) => Some(Hit { sketch, novelty }),
            _ => None,
        };
        Ok(jobs.into_iter().zip(findings).map(hit).collect())
    }

    /// The hits among sketches whose operands the alphabet has not seen.
    pub(super) fn hits_on_any_operands(&mut self, sketches: Vec<Sketch>) -> Result<Vec<Hit>, Error> {
        self.probed = false;
        let hits = self.hits(sketches);
        self.probed = true;
        Ok(hits?.into_iter().flatten().collect())
    }

    fn batch(&self, jobs: &[&Job]) -> Result<Vec<Finding>, Error> {
        let options = self.options;
        let tests: Vec<Test> = jobs.par_iter().map(|(sketch, _)| sketch.test()).collect();
        let new_built = self.new.build(&tests.iter().collect_vec())?;
        let of =
            |built: &Built| built.as_ref().map(|lowered| Behaviour::of(&self.new.target, lowered, &options));
        let new: Vec<Option<Behaviour>> = new_built.par_iter().map(of).collect();

        let early = jobs.iter().zip(&new).map(|((sketch, interleavings), new)| match (new, interleavings) {
            (None, _) => Some(Finding::Unknown),
            (Some(new), Some(interleavings)) if is_within(new, interleavings) => Some(Finding::Settled),
            _ => self.is_unchanged(sketch).then_some(Finding::Alike),
        });
        let mut findings = early.collect_vec();
        let open = findings.iter().positions(Option::is_none).collect_vec();
        let old_built = self.old.build(&open.iter().map(|&index| &tests[index]).collect_vec())?;
        let judge = |(&index, old): (&usize, &Built)| match (old, &new_built[index], &new[index]) {
            (Some(old), Some(lowered), Some(new)) if new.cut_short.is_none() && same_code(old, lowered) => {
                Finding::Alike
            }
            (Some(old), _, Some(new)) => finding(&Behaviour::of(&self.old.target, old, &options), new),
            _ => Finding::Unknown,
        };
        let late: Vec<Finding> = open.par_iter().zip(&old_built).map(judge).collect();
        for (index, finding) in open.into_iter().zip(late) {
            findings[index] = Some(finding);
        }
        Ok(findings.into_iter().flatten().collect())
    }
}

fn is_within(new: &Behaviour, interleavings: &Behaviour) -> bool {
    new.cut_short.is_none()
        && new.mishaps.is_empty()
        && new.outcomes.iter().all(|outcome| interleavings.allows(outcome))
}

fn finding(old: &Behaviour, new: &Behaviour) -> Finding {
    // C promises nothing of a program with a race.
    if old.mishaps.contains(&Mishap::Race) {
        return Finding::Alike;
    }
    if old.cut_short.is_some() {
        return Finding::Unknown;
    }
    if let Some(&mishap) = new.mishaps.iter().find(|mishap| !old.mishaps.contains(mishap)) {
        return Finding::Novel(Novelty::Mishap(mishap));
    }
    let novel = new.outcomes.iter().filter(|outcome| !old.allows(outcome));
    match novel.map(|outcome| telling_parts(outcome, old)).min_by_key(Vec::len) {
        Some(parts) => Finding::Novel(Novelty::Outcome(parts)),
        None if new.cut_short.is_some() => Finding::Unknown,
        None => Finding::Alike,
    }
}

/// Drops parts from the end first, so that what the threads read is kept rather than final values.
fn telling_parts(outcome: &[u64], old: &Behaviour) -> Vec<(usize, u64)> {
    let mut parts = outcome.iter().copied().enumerate().collect_vec();
    for index in (0..parts.len()).rev() {
        let part = parts.remove(index);
        if parts.is_empty() || old.reaches(&parts) {
            parts.insert(index, part);
        }
    }
    parts
}
