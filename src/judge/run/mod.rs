//! Runs tests through the engines, and gathers what they find into [`Results`].
//!
//! The models go first, on rayon's current pool. Hardware follows when they are done, because it
//! needs the cores to itself.

mod compilers;
mod directory;
mod herd;
#[cfg(feature = "loom-shuttle")]
mod interleavings;
mod known;
mod list;
mod machines;
mod models;
mod offer;
mod plan;
pub(crate) mod program;
mod select;
mod settings;
mod shard;
mod simulation;
mod stop;
mod trial;

use std::sync::Arc;

use itertools::Itertools;
use rayon::prelude::*;

pub(crate) use known::covers;
pub(crate) use models::blank;
pub(crate) use offer::Offer;
pub(crate) use select::{Depth, Selection, Subject, backends, select};
pub(crate) use settings::{Settings, host, pool};
pub(crate) use shard::take_shard;
pub(crate) use stop::{cut as stop_cut, requested as stop_requested, unreplayed as stop_unreplayed};

use crate::base::error::{Blame, Error};
use crate::base::interrupt;
use crate::base::progress::Progress;
use crate::judge::results::{Definition, Problem, Results, TestResult, fingerprint};
use crate::read::backend::Backend;
use crate::read::input::Source;
use plan::Plan;

/// The backend when none is named.
pub(crate) const DEFAULT_BACKEND: &str = "stdatomic";

/// What checking some tests gave, before it is judged.
#[derive(Default)]
struct Checked {
    results: Vec<TestResult>,
    problems: Vec<Problem>,
    /// A program's executables for hardware.
    waiting: Vec<program::Waiting>,
}

/// Checks each test with each backend on each architecture, in that order; a herd file gives one result,
/// and a program that uses no backend one for each architecture.
/// A contract test of the suite has a result only where it applies: see [`Offer`].
///
/// It fails only on settings that make no sense. A tool that fails goes into [`Results::errors`], and
/// the other engines still run. The length of `progress` is set here.
pub(crate) fn check(
    subjects: &[Subject],
    backends: &[Backend],
    settings: &Settings,
    progress: &Progress,
) -> Result<Results, Error> {
    settings.require_built_engines()?;
    let plan = Plan::new(subjects, backends, settings)?;
    let offers = || plan.offers.iter().map(|(_, _, offer)| offer);
    let subjects = &*offer::with_stand_ins(subjects, offers())?;
    progress.set_length(subjects.len() as u64);
    // One test may take as long as all the others, so each is a task of its own.
    let mut checked: Vec<Checked> = subjects
        .par_iter()
        .with_max_len(1)
        .map(|subject| progress.step(subject.name(), || check_models(subject, &plan)))
        .collect();
    let compiler_problems = compilers::run(subjects, &mut checked, &plan, progress);
    let hardware_problems = machines::run(subjects, &mut checked, &plan, progress);
    program::run_on_machines(&mut checked, settings, progress);
    let stale = known::apply(subjects, &mut checked, &plan);
    let warnings = known::warnings(&plan);

    let mut problems = plan.problems.clone();
    let mut results = Vec::with_capacity(checked.iter().map(|checked| checked.results.len()).sum());
    for (subject, checked) in subjects.iter().zip(checked) {
        problems.extend(checked.problems);
        let mut source = None;
        results.extend(checked.results.into_iter().map(|mut result| {
            result.engines.sort_by_key(|engine| engine.engine);
            if let Subject::Program(test) = subject {
                program::settle(test, &mut result);
            } else if result.engines.iter().any(|engine| !engine.failures.is_empty()) {
                result.source =
                    Some(Arc::clone(source.get_or_insert_with(|| subject.source().text().into())));
            }
            result
        }));
    }
    let problems = problems.into_iter().chain(compiler_problems).chain(hardware_problems);
    let results = Results::new(results);
    Ok(Results {
        promises: offers().filter_map(|offer| offer.promises(subjects, &results.results)).collect(),
        errors: problems.unique_by(cause).collect(),
        stale,
        warnings,
        interrupted: interrupt::requested(),
        ..results
    })
}

/// What tells one problem from another. Each engine and each architecture meets a mistake in a backend's C
/// with a command and a generated file of its own, so only the compiler's first complaint counts.
fn cause(problem: &Problem) -> String {
    let quoted = problem.message.lines().filter(|line| problem.blame == Blame::Tool && line.starts_with(' '));
    let mut complaints = quoted.filter_map(|line| line.split_once(" error: "));
    match complaints.next() {
        Some((place, complaint)) if place.contains(".c:") => complaint.to_owned(),
        Some((place, complaint)) => format!("{place}{complaint}"),
        None => problem.message.clone(),
    }
}

fn check_models(subject: &Subject, plan: &Plan) -> Checked {
    match subject {
        Subject::Yaml(test) => models::check(test, plan),
        Subject::Program(test) => program::check(test, plan),
        Subject::Herd(source) => match crate::translate::herd::parse(source) {
            Ok(test) => {
                Checked { results: vec![herd::answer(source, &test, plan.settings)], ..Checked::default() }
            }
            Err(error) => Checked { problems: vec![error.into()], ..Checked::default() },
        },
    }
}

/// The version of what `sources` define, and the path of the first unless it is built in.
fn definition(sources: &[Source], built_in: bool) -> Definition {
    Definition {
        version: fingerprint(sources.iter().map(Source::text)),
        path: sources
            .first()
            .filter(|_| !built_in)
            .map(|source| source.path().to_string_lossy().into_owned()),
        ..Definition::default()
    }
}
