//! loom's and shuttle's results for one test and backend.

use itertools::Itertools;

use super::stop;
use super::trial::{Trial, finding, result};
use crate::base::arch::MemoryModel;
use crate::base::error::Error;
use crate::engines::explore::{Exploration, Limit, Outcome};
use crate::engines::interleave::{self, Found, Search, Standing};
use crate::engines::reference::replay;
use crate::judge::target::Code;
use crate::program::Program;
use crate::program::findings::{Engine, EngineResult, Finding};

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
    let model =
        if engine == Engine::Shuttle { MemoryModel::Sc } else { trial.settings.options.c_model.model() };
    let (failures, refusals): (Vec<Finding>, Vec<String>) = (search.failures.into_iter())
        .map(|found| match replay(program, model, &found.witness) {
            Ok(_) => Ok(failure(found)),
            Err(cause) => Err(stop::reason(Limit::Unreplayed(cause), program, &trial.settings.options)),
        })
        .partition_result();
    let alarms = |standing| {
        let alarms = search.alarms.iter().filter(move |alarm| alarm.standing == standing);
        alarms.map(|alarm| alarm.describe(program))
    };
    let unsettled = refusals.into_iter().chain(alarms(Standing::Unsettled)).collect_vec();
    let cut_short = unsettled.first().cloned().or(search.cut_short.map(|cut| cut.to_string()));
    EngineResult {
        outcomes: trial.outcomes(search.outcomes.into_iter().map(|outcome| (outcome.values, outcome.count))),
        false_alarms: alarms(Standing::False).collect(),
        notes: alarms(Standing::OnlyInCpp20).collect(),
        unsettled,
        c_model: (engine == Engine::Loom).then_some(trial.settings.options.c_model),
        executions: Some(search.executions),
        ..result(engine, failures, cut_short)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::judge::results::{Results, Verdict, examples};
    use crate::judge::run::Settings;
    use crate::program::findings::Status;
    use crate::read::{backend::Backend, input::Source, lang::Test};

    #[test]
    fn a_schedule_that_does_not_replay_is_neither_shown_nor_dropped() {
        let text = "name: t\nshared: {n: atomic u32}\nthreads:\n  a: write(n, read(n) + 1)\n  \
                    b: write(n, read(n) + 1)\nforbid: n != 2";
        let test = Test::parse(Source::new("t.yaml", text)).unwrap();
        let (backend, settings) = (Backend::find("stdatomic").unwrap(), Settings::default());
        let trial = Trial::new(&test, &backend, &["n".to_owned()].into(), &settings);
        let program = trial.c11.as_ref().unwrap();
        let mut search = interleave::shuttle(program, &settings.options).unwrap();
        assert_eq!(searched(&trial, Engine::Shuttle, program, search.clone(), None).failures.len(), 1);

        search.failures[0].witness.execution.events.pop();
        search.outcomes.clear();
        let forged = searched(&trial, Engine::Shuttle, program, search, None);
        assert!(forged.failures.is_empty() && forged.unsettled[0].contains("does not replay"));
        let results =
            Results::new(vec![examples::result([examples::engine(Engine::Isa, Status::Ok), forged])]);
        assert_eq!((results.results[0].verdict, results.exit().code()), (Verdict::Inconclusive, 3));
    }
}
