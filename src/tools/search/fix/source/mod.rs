//! Repairs C and C++: a [`program`], or a backend's [`header`].
//!
//! [`code`] cuts the user's files into [`sites`], and [`trials`] builds and searches a version of them in a
//! [`mirror`]. [`strengthen`] finds the fewest changes that pass, and [`weaken`] what can be done without. Nothing is
//! an [`answer`] until the very text of its [`patch`] has passed.

mod answer;
mod choices;
mod code;
mod failure;
mod header;
mod mirror;
mod operations;
mod patch;
mod program;
mod report;
mod sites;
mod strengthen;
mod subject;
mod syntax;
#[cfg(test)]
mod tests;
mod trials;
mod weaken;

use itertools::Itertools;

pub(crate) use code::Version;
pub(crate) use mirror::{Mirrors, Owner, View};
pub(crate) use report::SourceRepair;
pub(crate) use syntax::{Scope, ScopeKind, scopes};

use super::solver::Halt;
use super::{Keep, Settings};
use crate::base::arch::CModel;
use crate::base::error::Error;
use crate::base::progress::Progress;
use crate::base::text::counted;
use crate::engines::explore::Limit;
use crate::judge::run;
use crate::program::findings::Engine;
use crate::read::backend::Backend;
use crate::read::program::ProgramTest;
use crate::translate::toolchain::Toolchain;
use answer::Answer;
use choices::Choices;
use code::{Code, Picks};
use operations::Spellings;
use report::Why;
use strengthen::{Hopeless, Search};
use subject::Subject;
use trials::Trials;

pub(crate) struct Request {
    pub settings: Settings,
    /// For each architecture, each compiler with each set of flags.
    pub toolchains: Vec<Toolchain>,
    /// For a program: `c11`, `compiled` or both.
    pub engines: Vec<Engine>,
    /// If there are any, only these lines change.
    pub lines: Vec<u32>,
    /// What these operations come to stays as it is.
    pub keep: Vec<Keep>,
    pub surplus: Surplus,
}

/// What becomes of the orders that are stronger than they need be.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Surplus {
    Ignored,
    Listed,
    /// The fix weakens them.
    Pruned,
}

/// `backend` counts only if the program calls its operations.
pub(crate) fn fix_program(
    test: &ProgramTest,
    backend: &Backend,
    request: &Request,
    progress: &Progress,
) -> Result<SourceRepair, Error> {
    match program::Program::new(test, backend, request) {
        Ok(program) => repair(&program, program.c_model(), request, progress),
        Err(error) => stopped(&test.name, request).ok_or(error),
    }
}

pub(crate) fn fix_header(
    backend: &Backend,
    tests: &[run::Subject],
    request: &Request,
    progress: &Progress,
) -> Result<SourceRepair, Error> {
    let header = match header::Header::new(backend, tests, request) {
        Ok(header) => header,
        Err(error) => return stopped(&backend.name, request).ok_or(error),
    };
    let mut repair = repair(&header, request.settings.options.c_model, request, progress)?;
    if !header.known.is_empty() {
        let known = counted(header.known.len() as u64, "test");
        repair
            .notes
            .push(format!("It leaves out {known} where the backend's `known` entries accept a failure."));
    }
    Ok(repair)
}

fn blank(subject: &str, request: &Request) -> SourceRepair {
    SourceRepair {
        subject: subject.to_owned(),
        arches: request.toolchains.iter().map(|toolchain| toolchain.arch).unique().collect(),
        c_model: request.settings.options.c_model,
        unit: request.settings.costs.unit(),
        tests: None,
        fixes: Vec::new(),
        fragile: None,
        unneeded: None,
        beyond_repair: Vec::new(),
        causes: Vec::new(),
        inconclusive: None,
        notes: Vec::new(),
        is_restricted: !request.lines.is_empty() || !request.keep.is_empty(),
    }
}

fn reason(limit: Limit) -> String {
    match limit {
        Limit::Interrupted => "the search was interrupted".to_owned(),
        _ => "the search ran out of time: raise --timeout".to_owned(),
    }
}

/// The result of a command that was stopped before it could start.
fn stopped(subject: &str, request: &Request) -> Option<SourceRepair> {
    let inconclusive = Some(reason(run::stop_requested(&request.settings.options)?));
    Some(SourceRepair { inconclusive, ..blank(subject, request) })
}

fn repair(
    subject: &dyn Subject,
    c_model: CModel,
    request: &Request,
    progress: &Progress,
) -> Result<SourceRepair, Error> {
    let mut repair = SourceRepair { c_model, ..blank(subject.name(), request) };
    let spellings =
        subject.backend().map(|backend| Spellings::of(backend, &repair.arches)).unwrap_or_default();
    let code = Code::read(subject.inputs(), &spellings, subject.has_cpp())?;
    let is_header = subject.test(0).is_some();
    let mut choices = Choices::new(&code, request, is_header);
    let mut trials =
        Trials::new(subject, Mirrors::new(subject.inputs())?, request.settings.options, progress);
    let is_c11 = |target: usize| subject.targets()[target].engine == Engine::C11;
    if request.settings.allow_fragile && request.engines.contains(&Engine::Compiled) {
        trials.excuse(|check| is_c11(check.target) || subject.targets()[check.target].has_weakest_fences);
    }
    let mut hopeless = Vec::new();
    match search(&mut choices, &mut trials, request.surplus, &mut hopeless, &mut repair) {
        Ok(()) => {}
        Err(Halt::Limit(limit)) => repair.inconclusive = Some(reason(limit)),
        Err(Halt::Error(error)) => return Err(error),
    }
    // That a machine fails says more than that C's model does.
    if hopeless.iter().any(|it| !is_c11(it.check.target)) {
        hopeless.retain(|it| !is_c11(it.check.target));
    }
    for Hopeless { check, cause, headline } in hopeless {
        repair.beyond_repair.push(trials.label(check));
        repair.causes.push(Why { kind: cause, failure: headline });
    }
    repair.tests = is_header.then(|| trials.required.iter().map(|check| check.case).unique().count());
    Ok(repair)
}

/// What it has put in `repair` stands if it is halted.
fn search(
    choices: &mut Choices,
    trials: &mut Trials,
    surplus: Surplus,
    hopeless: &mut Vec<Hopeless>,
    repair: &mut SourceRepair,
) -> Result<(), Halt> {
    let (mut picks, open) = Search { choices, trials, hopeless }.fewest()?;
    if open.is_some() || trials.required.is_empty() {
        let tried = (!picks.is_empty())
            .then(|| format!(", with {} that no failure is known of", counted(picks.len() as u64, "change")));
        repair.inconclusive = open.map(|why| format!("{why}{}", tried.unwrap_or_default()));
        return Ok(());
    }
    let doubt = weaken::minimise(choices, trials, &mut picks)?;
    repair.inconclusive =
        doubt.map(|why| format!("a weaker fix may hold too, since its search gave no answer: {why}"));
    let none = Picks::new();
    let fix = match Answer::verified(choices, trials, &none, &picks)? {
        Ok(fix) => fix,
        Err(why) => {
            repair.inconclusive = Some(why);
            return Ok(());
        }
    };
    if hopeless.iter().any(|it| trials.target(it.check).engine == Engine::C11) {
        repair.fragile = Some(fix);
        return Ok(());
    }
    repair.fixes.push(fix);
    // An order may be there for the sake of a test that is beyond repair.
    if surplus == Surplus::Ignored || !hopeless.is_empty() {
        return Ok(());
    }
    let from = if surplus == Surplus::Pruned { &none } else { &picks };
    let weaker = match weaken::relax(choices, trials, &picks)? {
        Some(weaker) if weaker == picks => return Ok(()),
        Some(weaker) => Answer::verified(choices, trials, from, &weaker)?.ok(),
        None => None,
    };
    match weaker {
        Some(weaker) if surplus == Surplus::Pruned => repair.fixes[0] = weaker,
        Some(weaker) => repair.unneeded = Some(weaker),
        None => {
            repair.inconclusive = Some("no set of weaker orders was found that holds as a whole".to_owned())
        }
    }
    Ok(())
}
