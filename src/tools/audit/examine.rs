//! What one program needs of each call.

use std::ops::Range;

use super::findings::{Examined, Failure, Finding, Standing};
use super::repair::{Barrier, Repair};
use super::trial::{Answer, Reach, Trials};
use crate::base::error::Error;
use crate::judge::explain::Detail;
use crate::judge::run::Settings;
use crate::program::findings::Engine;
use crate::read::backend::Backend;
use crate::read::program::ProgramTest;

pub(crate) struct Request<'a> {
    /// The functions and macros that are the operation.
    pub names: &'a [String],
    pub backend: &'a Backend,
    pub settings: &'a Settings,
}

pub(crate) fn examine(test: &ProgramTest, request: &Request) -> Result<Examined, Error> {
    let named = &request.settings.engines;
    if let Some(engine) = named.iter().find(|it| ![Engine::C11, Engine::Compiled].contains(it)) {
        return Err(Error::input(format!(
            "an audit needs a complete search of a program, which {engine} is not: use --engine c11 or compiled"
        )));
    }
    let engines = if named.is_empty() { vec![Engine::C11, Engine::Compiled] } else { named.clone() };
    let settings =
        Settings { engines, known: Vec::new(), explain: Some(Detail::Full), ..request.settings.clone() };
    let trials = Trials::new(test, request.names, request.backend, &settings)?;
    let count = trials.calls.all.len();
    let mut search = Search { trials, repairs: vec![Repair::NONE; count], findings: vec![None; count] };
    let (mut standing, mut reach) = (search.settle()?, None);
    if matches!(standing, Standing::Passes | Standing::Repaired)
        && search.findings.iter().any(Option::is_none)
    {
        reach = Some(search.trials.reach(&search.repairs)?);
    }
    if let Some(failure) = reach.as_mut().and_then(|reach| reach.failure.take()) {
        let reason = "it passes in one build, and fails in the one that marks the calls".to_owned();
        standing = Standing::Inconclusive { reason, failure: Some(failure) };
    }
    let findings = match &standing {
        Standing::Passes | Standing::Repaired => search.findings(&reach.unwrap_or_default()),
        Standing::BeyondRepair { .. } => {
            vec![Finding::undecided("it fails whatever these calls order"); count]
        }
        Standing::Inconclusive { reason, .. } => vec![Finding::undecided(reason); count],
    };
    let Trials { calls, targets, uses_backend, notes, .. } = search.trials;
    Ok(Examined {
        program: test.name.clone(),
        backend: uses_backend.then(|| request.backend.name.clone()),
        targets,
        notes,
        standing,
        calls: calls.all.into_iter().zip(findings).collect(),
    })
}

/// Once it has found a version that passes, `repairs` is always one.
struct Search<'a> {
    trials: Trials<'a>,
    repairs: Vec<Repair>,
    /// For the calls that keep a repair.
    findings: Vec<Option<Finding>>,
}

impl Search<'_> {
    fn settle(&mut self) -> Result<Standing, Error> {
        let failure = match self.trials.with(&self.repairs)? {
            Answer::Passes => return Ok(Standing::Passes),
            Answer::Unknown(reason) => return Ok(Standing::Inconclusive { reason, failure: None }),
            Answer::Fails(failure) => failure,
        };
        self.repairs.fill(Repair::FULL);
        match self.trials.with(&self.repairs)? {
            Answer::Passes => self.relax(0..self.repairs.len()).map(|()| Standing::Repaired),
            Answer::Fails(failure) => Ok(Standing::BeyondRepair { failure }),
            Answer::Unknown(reason) => Ok(Standing::Inconclusive { reason, failure: Some(failure) }),
        }
    }

    /// Gives these calls a repair, and keeps that if it passes.
    fn attempt(&mut self, calls: Range<usize>, repair: Repair) -> Result<Answer, Error> {
        let mut repairs = self.repairs.clone();
        repairs[calls].fill(repair);
        let answer = self.trials.with(&repairs)?;
        if matches!(answer, Answer::Passes) {
            self.repairs = repairs;
        }
        Ok(answer)
    }

    /// Takes from these calls all that they can do without.
    fn relax(&mut self, calls: Range<usize>) -> Result<(), Error> {
        match self.attempt(calls.clone(), Repair::NONE)? {
            Answer::Passes => {}
            _ if calls.len() > 1 => {
                let middle = calls.start + calls.len() / 2;
                // Where either of two calls could keep a fence, the earlier does, as the read of a flag would.
                self.relax(middle..calls.end)?;
                self.relax(calls.start..middle)?;
            }
            Answer::Fails(failure) => self.findings[calls.start] = Some(self.weaken(calls.start, failure)?),
            Answer::Unknown(why) => {
                let reason = format!("it passes between seq_cst fences, and without them: {why}");
                self.findings[calls.start] = Some(Finding::undecided(&reason));
            }
        }
        Ok(())
    }

    fn weaken(&mut self, call: usize, failure: Box<Failure>) -> Result<Finding, Error> {
        let mut is_weakest = true;
        let mut first_that_passes = |search: &mut Self, repairs: [Repair; 4]| {
            for repair in repairs {
                match search.attempt(call..call + 1, repair)? {
                    Answer::Passes => break,
                    Answer::Fails(_) => {}
                    Answer::Unknown(_) => is_weakest = false,
                }
            }
            Ok::<_, Error>(search.repairs[call])
        };
        let kept = first_that_passes(self, Barrier::WEAKER.map(|before| Repair { before, ..Repair::FULL }))?;
        let repair = first_that_passes(self, Barrier::WEAKER.map(|after| Repair { after, ..kept }))?;
        Ok(Finding::NeedsMore { repair, is_weakest, failure })
    }

    fn findings(&self, reach: &Reach) -> Vec<Finding> {
        let bare = |call: usize| match &reach.doubt {
            _ if reach.calls.contains(&call) => Finding::Safe,
            Some(doubt) => Finding::undecided(&format!("nothing fails, but it may not be reached: {doubt}")),
            None => Finding::NotReached,
        };
        self.findings.iter().enumerate().map(|(call, it)| it.clone().unwrap_or_else(|| bare(call))).collect()
    }
}
