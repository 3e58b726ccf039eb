//! The turn of `compiled` and `simulate`: every test, with every compiler and set of flags.

use itertools::Itertools;
use rayon::prelude::*;

use super::plan::Unavailable;
use super::trial::{self, Trial};
use super::{Checked, Plan, Settings, Subject, simulation, stop};
use crate::base::error::Error;
use crate::base::progress::Progress;
use crate::engines::compiled::{self, Compiled};
use crate::engines::unfold::{self, Cut, Failure, Obstacle, Report};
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
        let builds = settings.builds(backend, arch);
        if !builds && !settings.lists(Engine::Compiled) {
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
        let engines = [
            (Engine::Compiled, settings.compiles(backend, arch) || !builds),
            (Engine::Simulate, settings.names(Engine::Simulate)),
        ];
        let engines = &engines.into_iter().filter_map(|(engine, runs)| runs.then_some(engine)).collect_vec();
        match if builds { plan.toolchains(arch) } else { not_asked() } {
            Ok(toolchains) => {
                for toolchain in toolchains {
                    progress.set_length(cases.len() as u64);
                    progress.set_position(0);
                    progress.set_message(format!("{} for {arch}", toolchain.label()));
                    let batches = cases.chunks_mut(AT_ONCE);
                    problems.extend(
                        batches
                            .flat_map(|batch| check(batch, engines, backend, toolchain, settings, progress)),
                    );
                }
            }
            Err(unavailable) => {
                let not_run = engines.iter().map(|&engine| unavailable.clone().result(engine));
                cases.iter_mut().for_each(|(_, result)| result.engines.extend(not_run.clone()));
            }
        }
    }
    problems
}

fn check(
    cases: &mut Cases,
    engines: &[Engine],
    backend: &Backend,
    toolchain: &Toolchain,
    settings: &Settings,
    progress: &Progress,
) -> Vec<Problem> {
    let compiler = Some(toolchain.describe());
    if let Some(limit) = stop::requested(&settings.options) {
        let reason = stop::reason(limit, &Program::default(), &settings.options);
        let unfinished = |&engine| EngineResult {
            compiler: compiler.clone(),
            ..EngineResult::inconclusive(engine, &reason)
        };
        cases.iter_mut().for_each(|(_, result)| result.engines.extend(engines.iter().map(unfinished)));
        return Vec::new();
    }
    let built = compiled::build(&cases.iter().map(|&(test, _)| test).collect_vec(), backend, toolchain);
    let judge = |((test, result), built): (&mut (&Test, &mut TestResult), Result<Compiled, _>)| {
        let trial = Trial::new(test, backend, &result.observed, settings);
        let own = |found| EngineResult { compiler: compiler.clone(), ..found };
        let built = match built {
            Ok(built) => built,
            Err(error) => {
                let found = unbuilt(&trial, error);
                result
                    .engines
                    .extend(engines.iter().map(|&engine| own(EngineResult { engine, ..found.clone() })));
                return trial.into_problems();
            }
        };
        let mut joins = false;
        if engines.contains(&Engine::Compiled) {
            let (found, note) = search(&trial, &built, toolchain, &result.engines);
            joins = found.status == Status::Inconclusive && settings.engines.is_empty();
            result.notes.extend(note);
            result.engines.push(own(found));
        }
        if engines.contains(&Engine::Simulate) || joins {
            let found = simulate(&trial, toolchain);
            result.engines.extend(Some(own(found)).filter(|found| !joins || simulation::is_telling(found)));
        }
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

/// With what there is to say of the compiler, beside what the `others` found.
fn search(
    trial: &Trial,
    built: &Compiled,
    toolchain: &Toolchain,
    others: &[EngineResult],
) -> (EngineResult, Option<Note>) {
    let (test, backend, options) = (trial.test, trial.backend, &trial.settings.options);
    let report = unfold::search(&built.job(built.model(), options));
    let stall = stall(&report);
    let found = EngineResult {
        compiler: Some(toolchain.describe()),
        ..judged(Engine::Compiled, trial, built, report)
    };
    let (kind, message) = match found.status {
        Status::Broken if stall.is_some() => (NoteKind::Compiler, stall),
        Status::Broken => (NoteKind::Compiler, compiled::cause(test, backend, toolchain, options)),
        _ => (NoteKind::Surplus, compiled::surplus(test, backend, toolchain, options, &found, others)),
    };
    (found, message.map(|message| Note { kind, message }))
}

/// A test is one shard's as a whole, so all its runs are made here. It is built alone, since a run depends on the
/// code's addresses, and a seed must give the same one whichever other tests there are.
fn simulate(trial: &Trial, toolchain: &Toolchain) -> EngineResult {
    let settings = trial.settings;
    let built = &match compiled::build(&[trial.test], trial.backend, toolchain).remove(0) {
        Ok(built) => built,
        Err(error) => return EngineResult { engine: Engine::Simulate, ..unbuilt(trial, error) },
    };
    let simulated = simulation::run(&built.job(built.model(), &settings.options), settings, None);
    simulation::result(simulated, settings, None, |report| judged(Engine::Simulate, trial, built, report))
}

/// Each failure is replayed here, and one that does not replay makes the result no pass.
fn judged(engine: Engine, trial: &Trial, built: &Compiled, report: Report) -> EngineResult {
    let (options, isa) = (&trial.settings.options, built.image.executable.isa);
    let title = format!("{}: {} on {isa}", trial.test.name, trial.backend.name);
    let terms = Terms { built, source: trial.test.source.text(), c11: trial.c11.as_ref().ok() };
    let found = report.failures.iter().map(|it| finding(it, &terms, &title, options, trial.settings.explain));
    let (failures, refusals): (Vec<_>, Vec<_>) = found.partition_result();
    let unreplayed = refusals.first().map(|cause| stop::unreplayed(cause));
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
        ..trial::result(engine, failures, unreplayed.or(reason))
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
