//! Runs tests through the engines, and gathers what they find into [`Results`].
//!
//! The models go first, on rayon's current pool. Hardware follows when they are done, because it
//! needs the cores to itself.

mod compilers;
mod herd;
mod interleavings;
mod known;
mod machines;
mod models;
mod plan;
mod select;
mod settings;
mod shard;
mod stop;
mod trial;

use std::sync::Arc;

use indicatif::ProgressBar;
use itertools::Itertools;
use rayon::prelude::*;

pub(crate) use known::covers;
pub(crate) use models::blank;
pub(crate) use select::{Selection, Subject, backends, select};
pub(crate) use settings::{Settings, host, pool};
pub(crate) use shard::take_shard;

use crate::base::error::Error;
use crate::base::interrupt;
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
}

/// Checks each test with each backend on each architecture, in that order; a herd file gives one result.
///
/// It fails only on settings that make no sense. A tool that fails goes into [`Results::errors`], and
/// the other engines still run. `progress` may be hidden: its length is set here.
pub(crate) fn check(
    subjects: &[Subject],
    backends: &[Backend],
    settings: &Settings,
    progress: &ProgressBar,
) -> Result<Results, Error> {
    let any_yaml = subjects.iter().any(|subject| subject.test().is_some());
    let plan = Plan::new(if any_yaml { backends } else { &[] }, settings)?;
    progress.set_length(subjects.len() as u64);
    // One test may take as long as all the others, so each is a task of its own.
    let mut checked: Vec<Checked> =
        subjects.par_iter().with_max_len(1).map(|subject| check_models(subject, &plan, progress)).collect();
    let compiler_problems = compilers::run(subjects, &mut checked, &plan, progress);
    let hardware_problems = machines::run(subjects, &mut checked, &plan, progress);
    let stale = known::apply(subjects, &mut checked, &plan);

    let mut problems = plan.problems;
    let mut results = Vec::with_capacity(checked.iter().map(|checked| checked.results.len()).sum());
    for (subject, checked) in subjects.iter().zip(checked) {
        problems.extend(checked.problems);
        let mut source = None;
        results.extend(checked.results.into_iter().map(|mut result| {
            result.engines.sort_by_key(|engine| engine.engine);
            if result.engines.iter().any(|engine| !engine.failures.is_empty()) {
                result.source =
                    Some(Arc::clone(source.get_or_insert_with(|| subject.source().text().into())));
            }
            result
        }));
    }
    Ok(Results {
        errors: problems.into_iter().chain(compiler_problems).chain(hardware_problems).unique().collect(),
        stale,
        interrupted: interrupt::requested(),
        ..Results::new(results)
    })
}

fn check_models(subject: &Subject, plan: &Plan, progress: &ProgressBar) -> Checked {
    let shown = !progress.is_hidden();
    if shown {
        progress.set_message(crate::base::text::one_line(subject.name()).into_owned());
    }
    let checked = match subject {
        Subject::Yaml(test) => models::check(test, plan),
        Subject::Herd(source) => match crate::herd::parse(source) {
            Ok(test) => {
                Checked { results: vec![herd::answer(source, &test, plan.settings)], problems: Vec::new() }
            }
            Err(error) => Checked { results: Vec::new(), problems: vec![error.into()] },
        },
    };
    if shown {
        progress.inc(1);
    }
    checked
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
