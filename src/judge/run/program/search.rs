//! Searches a program's executables, and makes an engine's result of what is found.

use std::sync::Arc;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::build::shared;
use super::{Task, in_file, words};
use crate::base::arch::CModel;
use crate::base::error::Error;
use crate::engines::explore::Options;
use crate::engines::unfold::{self, Cut, Job, Obstacle, Report, Share, Start};
use crate::judge::explain::traced::program;
use crate::judge::results::Problem;
use crate::judge::run::{Settings, stop, trial};
use crate::program::Program;
use crate::program::findings::{Engine, EngineResult, Outcomes, Split, Status};
use crate::read::program::{ProgramTest, Sources};
use crate::translate::executable::Executable;
use crate::translate::toolchain::{self, Built};

const OPTIMISED: &str =
    "the program does not build at -O0, so an access that the compiler removed is not judged";
const ALONE: &str = "a shard's part held something that the plan for all had not foreseen, so that shard did the whole search";

#[derive(Clone)]
pub(super) struct Searched {
    pub found: EngineResult,
    /// The program may take threads or memory without end.
    pub is_greedy: bool,
}

/// One for each task. Hardware's have none, nor those that did not build.
pub(super) fn all(
    test: &ProgramTest,
    tasks: &[Task],
    built: &[Result<Built, toolchain::Error>],
    settings: &Settings,
) -> Vec<Option<Result<Searched, Problem>>> {
    let wanted = tasks.iter().zip(built).map(|(task, built)| Some((task, built.as_ref().ok()?)));
    let wanted = wanted.map(|wanted| wanted.filter(|(task, _)| task.engine.is_complete())).collect_vec();
    let identity = |wanted: &Option<(&Task, &Built)>| {
        let (task, Built { executable, .. }) = (*wanted)?;
        let bytes = std::fs::read(executable).ok().filter(|_| tasks.len() > 1);
        Some((
            task.engine,
            task.backend.map(|it| it.name.clone()),
            bytes.map(Sha256::digest).ok_or(executable.clone()),
        ))
    };
    shared(&wanted, identity, |wanted| wanted.map(|(task, built)| search(test, task, built, settings)))
}

fn search(test: &ProgramTest, task: &Task, built: &Built, settings: &Settings) -> Result<Searched, Problem> {
    let options = &Options { first_failure: true, ..settings.options };
    let stopped = || {
        let reason = stop::reason(stop::requested(options)?, &Program::default(), options);
        Some(Searched { found: EngineResult::inconclusive(task.engine, reason), is_greedy: false })
    };
    let executable = match Executable::open(&built.executable, options.deadline) {
        Ok(executable) => executable.on(task.arch),
        Err(error) => return stopped().ok_or_else(|| in_file(Error::from(error), test)),
    };
    let standard = if test.sources().is_some_and(Sources::has_cpp) { CModel::Cpp20 } else { options.c_model };
    let c_model = (task.engine == Engine::C11).then_some(standard);
    let model = c_model.map_or(executable.arch.model(), CModel::model);
    let start = &Start::Main(words(test));
    let job = Job { executable: &executable, start, model, options };
    let (report, share) = match settings.shard {
        Some(shard) => unfold::search_part(&job, shard),
        None => (unfold::search(&job), Share::Whole),
    };

    let place = if c_model.is_some() { "C11".to_owned() } else { executable.arch.to_string() };
    let backend = task.backend.map(|backend| format!(": {}", backend.name)).unwrap_or_default();
    let title = format!("{}{backend} on {place}", test.name);
    let notes = built.optimised.then(|| OPTIMISED.to_owned()).into_iter().collect();
    let is_greedy = matches!(
        report.cut_short,
        Some(Cut::At { obstacle: Obstacle::Threads | Obstacle::Heap | Obstacle::Memory, .. })
    );
    let mut found = EngineResult { c_model, notes, ..judged(task.engine, &job, report, &title, settings) };
    if settings.shard.is_some() {
        let bytes = std::fs::read(&built.executable).map_err(|error| in_file(Error::tool(error), test))?;
        let subject = Sha256::new_with_prefix(bytes).chain_update(format!("{:?}", (start, model)));
        found = as_share(found, hex::encode(&subject.finalize()[..16]), share);
    }
    Ok(Searched { found, is_greedy })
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

fn judged(engine: Engine, job: &Job, report: Report, title: &str, settings: &Settings) -> EngineResult {
    let found = report.failures.iter().map(|it| program::finding(job, it, title, settings.explain));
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
    let rows = report.outcomes.into_iter().filter(|_| report.failures.is_empty());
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
