//! The `compiled` engine's turn: every test, with every compiler and set of flags.

use itertools::Itertools;
use rayon::prelude::*;

use super::plan::Unavailable;
use super::trial::{self, Trial};
use super::{Checked, Plan, Settings, Subject, stop};
use crate::base::error::Error;
use crate::base::progress::Progress;
use crate::engines::compiled::{self, Compiled, Searched};
use crate::engines::unfold::{Cut, Failure, Obstacle, Report};
use crate::judge::explain::traced::compiled::{Terms, finding};
use crate::judge::results::{Note, NoteKind, Problem, TestResult};
use crate::program::Program;
use crate::program::findings::{Engine, EngineResult, Status};
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::translate::toolchain::Toolchain;

/// Tests are built this many at a time, which bounds the memory that their executables take.
const AT_ONCE: usize = 2048;

type Cases<'a> = [(&'a Test, &'a mut TestResult)];

/// Adds its results to `checked`, which is in the order of `subjects`.
pub(super) fn run(
    subjects: &[Subject],
    checked: &mut [Checked],
    plan: &Plan,
    progress: &Progress,
) -> Vec<Problem> {
    let settings = plan.settings;
    let mut problems = Vec::new();
    for (&(backend, _), &arch) in plan.backends.iter().cartesian_product(&settings.arches) {
        let compiles = settings.compiles(backend, arch);
        if !compiles && !settings.lists(Engine::Compiled) {
            continue;
        }
        let cases =
            plan.cases(subjects, checked).filter(|case| std::ptr::eq(case.1, backend) && case.2 == arch);
        let mut cases = cases.map(|(test, _, _, result)| (test, result)).collect_vec();
        let not_asked = || {
            Err(Unavailable::Absent(
                "add --cc gcc or --engine compiled to check a real compiler's code".to_owned(),
            ))
        };
        match if compiles { plan.toolchains(arch) } else { not_asked() } {
            Ok(toolchains) => {
                for toolchain in toolchains {
                    progress.set_length(cases.len() as u64);
                    progress.set_position(0);
                    progress.set_message(format!("{} for {arch}", toolchain.label()));
                    let batches = cases.chunks_mut(AT_ONCE);
                    problems.extend(
                        batches.flat_map(|batch| check(batch, backend, toolchain, settings, progress)),
                    );
                }
            }
            Err(unavailable) => {
                let not_run = unavailable.result(Engine::Compiled);
                cases.iter_mut().for_each(|(_, result)| result.engines.push(not_run.clone()));
            }
        }
    }
    problems
}

fn check(
    cases: &mut Cases,
    backend: &Backend,
    toolchain: &Toolchain,
    settings: &Settings,
    progress: &Progress,
) -> Vec<Problem> {
    let compiler = Some(toolchain.describe());
    if let Some(limit) = stop::requested(&settings.options) {
        let reason = stop::reason(limit, &Program::default(), &settings.options);
        let unfinished = EngineResult { compiler, ..EngineResult::inconclusive(Engine::Compiled, reason) };
        cases.iter_mut().for_each(|(_, result)| result.engines.push(unfinished.clone()));
        return Vec::new();
    }
    let built = compiled::build(&cases.iter().map(|&(test, _)| test).collect_vec(), backend, toolchain);
    let judge = |((test, result), built): (&mut (&Test, &mut TestResult), Result<Compiled, _>)| {
        let trial = Trial::new(test, backend, &result.observed, settings);
        let options = &settings.options;
        let searched = built.map(|built| (built.search(built.model(), options), built));
        let stall = searched.as_ref().ok().and_then(|(searched, _)| stall(&searched.report));
        let found = match searched {
            Ok((searched, built)) => judged(&trial, &built, searched),
            Err(error) => unbuilt(&trial, error),
        };
        let found = EngineResult { compiler: compiler.clone(), ..found };
        let (kind, message) = match found.status {
            Status::Broken if stall.is_some() => (NoteKind::Compiler, stall),
            Status::Broken => (NoteKind::Compiler, compiled::cause(test, backend, toolchain, options)),
            _ => (
                NoteKind::Surplus,
                compiled::surplus(test, backend, toolchain, options, &found, &result.engines),
            ),
        };
        result.notes.extend(message.map(|message| Note { kind, message }));
        result.engines.push(found);
        trial.into_problems()
    };
    cases
        .par_iter_mut()
        .zip(built)
        .with_max_len(1)
        .flat_map_iter(|(case, built)| {
            let test = case.0;
            progress.step(&test.name, || judge((case, built)))
        })
        .collect()
}

fn judged(trial: &Trial, built: &Compiled, Searched { report, unreplayed }: Searched) -> EngineResult {
    let (options, isa) = (&trial.settings.options, built.image.executable.isa);
    let title = format!("{}: {} on {isa}", trial.test.name, trial.backend.name);
    let terms = Terms { built, source: trial.test.source.text(), c11: trial.c11.as_ref().ok() };
    let found = report.failures.iter().map(|it| finding(it, &terms, &title, options, trial.settings.explain));
    let (failures, refusals): (Vec<_>, Vec<_>) = found.partition_result();
    let unreplayed = unreplayed.or(refusals.first().copied()).map(|cause| stop::unreplayed(&cause));
    let reason = report.cut_short.map(|cut| match &cut {
        Cut::At { calls, obstacle: Obstacle::Unroll(turns) } => {
            let place = built.place(calls).map(|place| format!(" ({place})")).unwrap_or_default();
            format!("a loop takes more than {turns} turns{place}: raise --unroll")
        }
        _ => compiled::without_thread_numbers(&stop::cut(&cut, options, |calls| built.place(calls))),
    });
    EngineResult {
        outcomes: trial.outcomes(report.outcomes.into_iter().map(|outcome| (outcome.values, outcome.count))),
        outcomes_cut: report.outcomes_cut,
        executions: Some(report.executions),
        dead_branches: Some(report.dead_branches),
        ..trial::result(Engine::Compiled, failures, unreplayed.or(reason))
    }
}

/// Why a thread hangs, if it is only because the architecture promises no progress.
fn stall(report: &Report) -> Option<String> {
    let mut waiters = report.failures.iter().flat_map(|trace| match &trace.failure {
        Failure::Hang { waiting } => &waiting[..],
        _ => &[],
    });
    waiters.find_map(|waiter| waiter.stall.as_deref()).map(compiled::without_thread_numbers)
}

fn unbuilt(trial: &Trial, error: compiled::Error) -> EngineResult {
    let engine = Engine::Compiled;
    if error.is_skip() {
        EngineResult::skipped(engine, error.to_string())
    } else if error.is_interrupted() {
        EngineResult::inconclusive(engine, error.to_string())
    } else {
        trial.report(Error::from(error));
        EngineResult::inconclusive(engine, "it could not be built: see the error")
    }
}
