//! Searches or simulates a program's executable, and makes an engine's result of what is found.

use std::sync::Arc;
use std::time::{Duration, Instant};

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::{Task, in_file, words};
use crate::base::arch::CModel;
use crate::base::error::Error;
use crate::engines::explore::Options;
use crate::engines::reference::ReplayError;
use crate::engines::unfold::{self, Cut, Job, Obstacle, Report, Share, Start, Trace};
use crate::judge::explain::traced::program;
use crate::judge::results::Problem;
use crate::judge::run::{Settings, simulation, stop, trial};
use crate::program::Program;
use crate::program::findings::{Engine, EngineResult, Finding, Outcomes, Split, Status};
use crate::read::program::{ProgramTest, Sources};
use crate::translate::executable::Executable;
use crate::translate::toolchain::Built;

const OPTIMISED: &str =
    "the program does not build at -O0, so an access that the compiler removed is not judged";
const ALONE: &str = "a shard's part held something that the plan for all had not foreseen, so that shard did the whole search";

#[derive(Clone)]
pub(super) struct Searched {
    pub found: EngineResult,
    /// The simulation that joined a search which did not finish.
    pub simulated: Option<EngineResult>,
    /// The program may take threads or memory without end.
    pub is_greedy: bool,
    /// The limit that it was given ended it, before it found a failure.
    pub is_late: bool,
    /// For a simulation, the most accesses that one run made.
    pub accesses: u64,
}

impl From<EngineResult> for Searched {
    fn from(found: EngineResult) -> Searched {
        Searched { found, simulated: None, is_greedy: false, is_late: false, accesses: 0 }
    }
}

/// One engine's look at the task's executable. A search ends after `limit`, if not before.
pub(super) fn look(
    engine: Engine,
    limit: Option<Duration>,
    (test, task, built): (&ProgramTest, &Task, &Built),
    settings: &Settings,
) -> Result<Searched, Problem> {
    let options = &Options { first_failure: true, ..settings.options };
    let stopped = || {
        let reason = stop::reason(stop::requested(options)?, &Program::default(), options);
        Some(EngineResult::inconclusive(engine, reason).into())
    };
    let compiler = task.toolchain.as_ref().map(|it| &*it.compiler);
    let executable = match Executable::open(&built.executable, compiler, options.deadline) {
        Ok(executable) => executable.on(task.arch),
        Err(error) => return stopped().ok_or_else(|| in_file(Error::from(error), test)),
    };
    let standard = if test.sources().is_some_and(Sources::has_cpp) { CModel::Cpp20 } else { options.c_model };
    let c_model = (engine == Engine::C11).then_some(standard);
    let model = c_model.map_or(executable.arch.model(), CModel::model);
    let start = &Start::Main(words(test));
    let job = Job { executable: &executable, start, model, options };
    let place = if c_model.is_some() { "C11".to_owned() } else { executable.arch.to_string() };
    let backend = task.backend.map(|backend| format!(": {}", backend.name)).unwrap_or_default();
    let title = &format!("{}{backend} on {place}", test.name);
    if engine == Engine::Simulate {
        return Ok(simulate(&job, title, settings));
    }

    let deadline = limit.map(|limit| Instant::now() + limit).into_iter().chain(options.deadline).min();
    let limited = Job { options: &Options { deadline, ..*options }, ..job };
    let (report, share) = match settings.shard {
        Some(shard) => unfold::search_part(&limited, shard),
        None => (unfold::search(&limited), Share::Whole),
    };
    let is_greedy = is_greedy(&report);
    let is_over = deadline.is_some_and(|deadline| Instant::now() >= deadline) && stopped().is_none();
    // An obstacle may be one of a round that would have been void.
    let is_late = is_over && report.cut_short.is_some() && report.failures.is_empty();
    let is_only_late = is_late && matches!(report.cut_short, Some(Cut::Timeout));
    let notes = built.optimised.then(|| OPTIMISED.to_owned()).into_iter().collect();
    let told = |trace: &Trace| program::finding(&job, trace, title, settings.explain);
    let mut found = EngineResult { c_model, notes, ..judged(engine, &job, report, told) };
    if is_only_late {
        found.reason =
            Some(format!("too long a search for a default run: --engine {engine} takes it to its end"));
    }
    if settings.shard.is_some() {
        let bytes = std::fs::read(&built.executable).map_err(|error| in_file(Error::tool(error), test))?;
        let subject = Sha256::new_with_prefix(bytes).chain_update(format!("{:?}", (start, model)));
        found = as_share(found, hex::encode(&subject.finalize()[..16]), share);
    }
    Ok(Searched { is_greedy, is_late, ..found.into() })
}

fn simulate(job: &Job, title: &str, settings: &Settings) -> Searched {
    let simulated = simulation::run(job, settings, settings.shard);
    let (is_greedy, accesses, shrunk) =
        (is_greedy(&simulated.report), simulated.most_accesses, simulated.shrunk.clone());
    let told = |trace: &Trace| match &shrunk {
        Some(shrunk) => program::simulated(job, trace, shrunk, title, settings.explain),
        None => Err(ReplayError::NoFailure),
    };
    let found = simulation::result(simulated, settings, settings.shard, |report| {
        judged(Engine::Simulate, job, report, told)
    });
    Searched { is_greedy, accesses, ..found.into() }
}

fn is_greedy(report: &Report) -> bool {
    matches!(
        report.cut_short,
        Some(Cut::At { obstacle: Obstacle::Threads | Obstacle::Heap | Obstacle::Memory, .. })
    )
}

/// A part without a failure is no pass until it is merged.
fn as_share(mut found: EngineResult, subject: String, share: Share) -> EngineResult {
    let mut parts = Vec::new();
    match share {
        Share::Part(part) if found.status == Status::Ok => {
            found.status = Status::Inconclusive;
            parts.push(part);
        }
        Share::Alone => found.notes.push(ALONE.to_owned()),
        Share::Part(_) | Share::Whole => {}
    }
    EngineResult { split: Some(Split { subject, parts }), ..found }
}

fn judged(
    engine: Engine,
    job: &Job,
    report: Report,
    told: impl Fn(&Trace) -> Result<Finding, ReplayError>,
) -> EngineResult {
    let found = report.failures.iter().map(told);
    let (failures, unreplayed): (Vec<_>, Vec<_>) = found.partition_result();
    let unreplayed = unreplayed.first().map(|cause| stop::unreplayed(cause));
    let cut = report.cut_short;
    let reason =
        cut.as_ref().map(|cut| stop::cut(cut, job.options, |calls| program::place(job.executable, calls)));
    if let (Some(Cut::At { obstacle: Obstacle::Assembly, .. }), Some(reason), []) =
        (&cut, &reason, &report.failures[..])
    {
        return EngineResult::skipped(engine, reason);
    }
    // The search ends at a failure, so the outcomes until then say nothing.
    let rows = report.outcomes.into_iter().filter(|_| report.failures.is_empty() || !engine.is_complete());
    EngineResult {
        outcomes: Arc::new(Outcomes::observed(
            report.observed.into(),
            rows.map(|row| (row.values, row.count)),
        )),
        outcomes_cut: report.outcomes_cut,
        executions: Some(report.executions),
        dead_branches: Some(report.dead_branches),
        ..trial::result(engine, failures, unreplayed.or(reason))
    }
}
