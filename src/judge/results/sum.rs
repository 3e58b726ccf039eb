//! Adds up what the engines of several runs found for one test.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::Arc;

use itertools::Itertools;

use super::split;
use crate::program::findings::{Engine, EngineResult, Status};

/// One result for each engine, compiler and machine.
pub(super) fn add_engines(all: Vec<EngineResult>) -> Vec<EngineResult> {
    let mut setups: Vec<Vec<EngineResult>> = Vec::new();
    for next in all {
        match setups.iter_mut().find(|setup| same_setup(&setup[0], &next)) {
            Some(setup) => setup.push(next),
            None => setups.push(vec![next]),
        }
    }
    let mut engines = setups.into_iter().filter_map(add_setup).collect_vec();
    let ran: HashSet<Engine> =
        engines.iter().filter(|e| e.status != Status::Skipped).map(|e| e.engine).collect();
    engines.retain(|engine| engine.status != Status::Skipped || !ran.contains(&engine.engine));
    engines.sort_by_key(|engine| engine.engine);
    engines
}

fn same_setup(a: &EngineResult, b: &EngineResult) -> bool {
    let machine =
        |result: &EngineResult| result.hardware.as_ref().map(|run| (run.machine.clone(), run.emulated));
    let compiler =
        |result: &EngineResult| result.compiler.as_ref().map(|cc| (cc.label.clone(), cc.version.clone()));
    a.engine == b.engine && compiler(a) == compiler(b) && machine(a) == machine(b)
}

fn add_setup(mut results: Vec<EngineResult>) -> Option<EngineResult> {
    if results.iter().any(|result| result.split.is_some()) {
        return split::add(results);
    }
    // Of simulations that share a seed, only the first is counted.
    results.sort_by_key(|result| Reverse(result.simulation.as_ref().map(|it| it.counts.runs)));
    results.into_iter().reduce(add_engine)
}

/// Counts add up. Of two searches, a failure stands first, and then the one that finished.
pub(super) fn add_engine(mut total: EngineResult, mut more: EngineResult) -> EngineResult {
    let is_repeat = match (&mut total.hardware, &more.hardware, &mut total.simulation, &more.simulation) {
        (Some(counts), Some(more), ..) => {
            counts.add(more);
            false
        }
        (.., Some(counts), Some(more)) => {
            let is_repeat = counts.overlaps(more);
            if !is_repeat {
                counts.add(more);
            }
            is_repeat
        }
        _ => return if rank(&more) < rank(&total) { more } else { total },
    };
    // The counts of the one that broke are shown, so that they never read 0 beside a failure.
    if is_repeat {
        return if more.status == Status::Broken && total.status != Status::Broken { more } else { total };
    }
    if total.outcomes.names() == more.outcomes.names() {
        total.outcomes = Arc::new(total.outcomes.plus(&more.outcomes));
    }
    if total.simulation.is_some() && total.status != more.status {
        // What is said of a clean simulation goes once some run has broken.
        [&mut total, &mut more]
            .into_iter()
            .filter(|it| it.status == Status::Ok)
            .for_each(|it| it.notes.clear());
    }
    let failures = total.failures.into_iter().chain(more.failures).sorted_by_key(|failure| failure.seed);
    // A simulation tells only its first failure.
    let most = if total.simulation.is_some() { 1 } else { usize::MAX };
    EngineResult {
        outcomes_cut: total.outcomes_cut || more.outcomes_cut,
        status: total.status.min(more.status),
        reason: total.reason.or(more.reason),
        known: total.known.or(more.known),
        failures: failures.unique_by(|failure| failure.message.clone()).take(most).collect(),
        notes: total.notes.into_iter().chain(more.notes).unique().collect(),
        ..total
    }
}

fn rank(result: &EngineResult) -> (usize, bool) {
    let status = [Status::Broken, Status::Ok, Status::Inconclusive].iter().position(|&s| s == result.status);
    (status.unwrap_or(usize::MAX), result.reason.is_some())
}
