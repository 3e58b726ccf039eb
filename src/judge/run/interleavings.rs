//! loom's and shuttle's results for one test and backend.

use super::trial::{Trial, finding, result};
use crate::base::error::Error;
use crate::engines::explore::{Exploration, Outcome};
use crate::engines::interleave::{self, Found, Search};
use crate::judge::explain::Code;
use crate::judge::results::{Engine, EngineResult, Finding};
use crate::program::Program;

/// `c11` is that engine's search, without its outcomes, and its result. If it did not run, loom runs the
/// search itself when it has something to confirm.
pub(super) fn loom(
    trial: &Trial,
    c11: Option<(Exploration, &EngineResult)>,
    explained: bool,
) -> Option<EngineResult> {
    trial.engine(Engine::Loom, |program| {
        // Only a forbidden outcome needs confirming.
        let rc11 = c11.map(|(search, result)| {
            let forbidden = result.outcomes.iter().filter(|outcome| outcome.forbidden);
            let outcomes = forbidden.map(|row| Outcome { values: row.values, count: row.count, racy: false });
            Exploration { outcomes: outcomes.collect(), ..search }
        });
        match interleave::loom(program, &trial.settings.options, rc11.as_ref()) {
            Ok(search) => searched(trial, Engine::Loom, program, search, explained.then_some(Code::C11)),
            Err(unsuited) => EngineResult::skipped(Engine::Loom, unsuited.to_string()),
        }
    })
}

pub(super) fn shuttle(trial: &Trial, explained: bool) -> Option<EngineResult> {
    let engine = Engine::Shuttle;
    trial.engine(engine, |program| {
        let of = |search| searched(trial, engine, program, search, explained.then_some(Code::Interleaved));
        match trial.settings.replay.as_ref().map(|token| interleave::replay(program, token)) {
            None => interleave::shuttle(program, &trial.settings.options)
                .map_or_else(|unsuited| EngineResult::skipped(engine, unsuited.to_string()), of),
            Some(Ok(replay)) => EngineResult { steps: replay.steps, ..of(replay.search) },
            Some(Err(error)) => {
                trial.report(Error::input(error));
                EngineResult::skipped(engine, error.to_string())
            }
        }
    })
}

fn searched(
    trial: &Trial,
    engine: Engine,
    program: &Program,
    search: Search,
    code: Option<Code>,
) -> EngineResult {
    let failure = |Found { witness, token }| {
        let failure = Finding { replay: token.map(|token| token.to_string()), ..finding(program, witness) };
        trial.explained(failure, code)
    };
    let failures = search.failures.into_iter().map(failure).collect();
    EngineResult {
        outcomes: trial.outcomes(search.outcomes.into_iter().map(|outcome| (outcome.values, outcome.count))),
        false_alarms: search.alarms.iter().map(|alarm| alarm.describe(program)).collect(),
        executions: Some(search.executions),
        ..result(engine, failures, search.cut_short.map(|cut| cut.to_string()))
    }
}
