//! In which order a program's executables are looked at.
//!
//! An engine that is named runs to its end. In a default run each search gets a short time first. Where that is
//! not enough the code is simulated, and a search starts again only if it may still have something to say.

use std::time::Duration;

use itertools::{Itertools, izip};
use sha2::{Digest, Sha256};

use super::Task;
use super::build::shared;
use super::search::{Searched, look};
use crate::judge::results::Problem;
use crate::judge::run::{Settings, simulation, stop};
use crate::program::findings::{Engine, Status};
use crate::read::program::ProgramTest;
use crate::translate::toolchain::{self, Built};

const FIRST_LOOK: Duration = Duration::from_secs(2);
/// How long the second lasts, unless the user has given a time or shards.
const PATIENCE: Duration = Duration::from_secs(30);
/// A search is hopeless if a run has more accesses than this, and the first look did not get through one.
const HOPELESS_ACCESSES: u64 = 50_000;

/// One for each task that is wanted.
type Looks = Vec<Option<Result<Searched, Problem>>>;

/// Hardware's tasks have none, nor those that did not build.
pub(super) fn all(
    test: &ProgramTest,
    tasks: &[Task],
    built: &[Result<Built, toolchain::Error>],
    settings: &Settings,
) -> Looks {
    // `engine` says which one, if any, looks at the executable of the task with this index.
    let each = |limit, engine: &dyn Fn(usize) -> Option<Engine>| -> Looks {
        let wanted = |(at, task)| Some((engine(at)?, task, built.get(at)?.as_ref().ok()?));
        let wanted: Vec<Option<(Engine, &Task, &Built)>> = tasks.iter().enumerate().map(wanted).collect();
        let identity = |wanted: &Option<(Engine, &Task, &Built)>| {
            let (engine, task, Built { executable, .. }) = (*wanted)?;
            let bytes = std::fs::read(executable).ok().filter(|_| tasks.len() > 1);
            let backend = task.backend.map(|it| it.name.clone());
            Some((engine, task.arch.model(), backend, bytes.map(Sha256::digest).ok_or(executable.clone())))
        };
        shared(&wanted, identity, |wanted| {
            wanted.map(|(engine, task, built)| look(engine, limit, (test, task, built), settings))
        })
    };
    let own = |at: usize| Some(tasks[at].engine).filter(|&engine| engine != Engine::Hardware);
    if !settings.engines.is_empty() {
        return each(None, &own);
    }

    let left = settings.options.deadline.map(|end| end.saturating_duration_since(std::time::Instant::now()));
    let first = each(Some(left.map_or(FIRST_LOOK, |left| FIRST_LOOK.min(left / 4))), &own);
    let simulated = each(None, &|at| {
        // A simulation has the same limits on threads and memory.
        let found = &of(&first, at).filter(|searched| !searched.is_greedy)?.found;
        let joins = found.engine == Engine::Compiled && found.is_unfinished_search();
        (joins && stop::requested(&settings.options).is_none()).then_some(Engine::Simulate)
    });
    let beside = |at: usize| {
        let fellows = (0..tasks.len()).filter(move |&other| tasks[other].result == tasks[at].result);
        let own_code = fellows.filter(move |&other| other == at || tasks[at].engine == Engine::C11);
        own_code.filter_map(|other| of(&simulated, other)).collect_vec()
    };
    let goes_on = |at: usize| {
        let searched = of(&first, at).filter(|searched| searched.is_late)?;
        let is_hopeless =
            |run: &Searched| run.accesses > HOPELESS_ACCESSES && searched.found.executions == Some(0);
        own(at)
            .filter(|_| !beside(at).iter().any(|run| run.found.status == Status::Broken || is_hopeless(run)))
    };
    let second = each((left.is_none() && settings.shard.is_none()).then_some(PATIENCE), &goes_on);
    izip!(first, simulated, second)
        .map(|(first, simulated, second)| join(second.or(first), simulated))
        .collect()
}

fn of(looks: &Looks, at: usize) -> Option<&Searched> {
    looks[at].as_ref()?.as_ref().ok()
}

/// A clean simulation is left out beside a search that finished, so the results do not depend on the machine's speed.
fn join(
    searched: Option<Result<Searched, Problem>>,
    simulated: Option<Result<Searched, Problem>>,
) -> Option<Result<Searched, Problem>> {
    let (mut searched, simulated) = match (searched?, simulated.transpose()) {
        (Ok(searched), Ok(simulated)) => (searched, simulated),
        (Err(problem), _) | (_, Err(problem)) => return Some(Err(problem)),
    };
    let found = &searched.found;
    searched.is_greedy |= simulated.as_ref().is_some_and(|simulated| simulated.is_greedy);
    searched.simulated = simulated
        .map(|it| it.found)
        .filter(|run| found.is_unfinished_search() && simulation::is_telling(run));
    Some(Ok(searched))
}
