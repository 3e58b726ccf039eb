//! Which runs the `simulate` engine makes, and how they become a result. It serves programs and tests alike.

use super::Settings;
use crate::engines::simulate::{self, Extent, Plan};
use crate::engines::unfold::{Cut, Job, Report};
use crate::program::findings::{Counts, EngineResult, LastLine, Seeds, Shard, Simulation, Status};

const LOAD_BUFFERING: &str = "a clean simulation proves nothing, and load buffering is not simulated: only compiled finds a failure that needs it";
const UNREPEATED: &str =
    "a run broke, and did not when it was made again. This is a bug in litmus: please report it";
const NO_RUN: &str = "every run broke an assumption, so nothing was checked: raise --runs";

/// Simulates the job, or one shard's runs of it.
pub(super) fn run(job: &Job, settings: &Settings, shard: Option<Shard>) -> simulate::Simulation {
    let budget = &settings.budget;
    let extent = match (budget.names_runs.then_some(budget.runs.into()), budget.time) {
        (Some(runs), None) => Extent::Runs(runs),
        (runs, Some(time)) => Extent::Time(time, runs.unwrap_or(u64::MAX)),
        (None, None) => Extent::Usual,
    };
    let part = shard.map_or((0, 1), |shard| ((shard.index - 1).into(), shard.count.into()));
    simulate::run(job, &Plan { seed: budget.seed, extent, part })
}

/// `judged` tells the failure, the outcomes and the obstacle, as it would for a search.
pub(super) fn result(
    simulated: simulate::Simulation,
    settings: &Settings,
    shard: Option<Shard>,
    judged: impl FnOnce(Report) -> EngineResult,
) -> EngineResult {
    let simulate::Simulation { mut report, broken_runs, last_lines, shrunk, .. } = simulated;
    report.cut_short.take_if(|cut| matches!(cut, Cut::NoExecution));
    let runs = report.executions;
    let mut found = judged(report);
    found.failures.iter_mut().for_each(|failure| failure.seed = shrunk.as_ref().map(|it| it.seed));
    // There may be more shards than runs, and the first always has one.
    let is_empty = runs == 0 && shard.is_none_or(|shard| shard.index == 1);
    if found.status == Status::Ok && (broken_runs > 0 || is_empty) {
        found.reason = Some(if is_empty { NO_RUN } else { UNREPEATED }.to_owned());
        found.status = Status::Inconclusive;
    }
    found.notes.extend((broken_runs == 0).then(|| LOAD_BUFFERING.to_owned()));
    let simulation = Simulation {
        counts: Counts { runs, broken_runs },
        simulated: vec![Seeds { seed: settings.budget.seed, shard, count: runs }],
        last_lines: last_lines.into_iter().map(|(text, runs)| LastLine { text, runs }).collect(),
    };
    EngineResult { simulation: Some(simulation), executions: None, dead_branches: None, ..found }
}

/// Whether a simulation that nobody asked for has anything to add to a search that did not finish.
pub(super) fn is_telling(result: &EngineResult) -> bool {
    result.simulation.as_ref().is_some_and(|simulation| simulation.counts.runs > 0)
}
