//! loom's and shuttle's results for one test and backend.

use super::trial::{Trial, finding, result};
use crate::error::Error;
use crate::explain::Code;
use crate::explore::Exploration;
use crate::interleave::{self, Found, Search};
use crate::program::Program;
use crate::results::{Engine, EngineResult, Finding};

/// Without `rc11`, loom runs that search itself when it has something to confirm.
pub(super) fn loom(trial: &Trial, rc11: Option<&Exploration>, explained: bool) -> Option<EngineResult> {
    trial.engine(Engine::Loom, |program| match interleave::loom(program, &trial.settings.options, rc11) {
        Ok(search) => searched(trial, Engine::Loom, program, search, explained.then_some(Code::C11)),
        Err(unsuited) => EngineResult::skipped(Engine::Loom, unsuited.to_string()),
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
