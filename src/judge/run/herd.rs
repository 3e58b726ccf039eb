//! A herd file's question, answered under the model that its header names.

use std::sync::Arc;

use super::{Settings, definition, stop};
use crate::base::arch::Isa;
use crate::base::text::thousands;
use crate::engines::checked::explore;
use crate::engines::explore::{Exploration, MOST_OUTCOMES, Options};
use crate::judge::herd::{self, Reply};
use crate::judge::results::{Answer, Note, NoteKind, TestResult};
use crate::program::findings::{Engine, EngineResult, Outcome, Outcomes, Status};
use crate::read::input::Source;
use crate::translate::herd::HerdTest;

pub(super) fn answer(source: &Source, test: &HerdTest, settings: &Settings) -> TestResult {
    let file = Arc::new(definition(std::slice::from_ref(source), false));
    let warning = |message: &String| Note { kind: NoteKind::Warning, message: message.clone() };
    let notes = test.warnings.iter().map(warning).collect();
    let result =
        TestResult { arch: test.isa.map(Isa::arch), notes, ..TestResult::new(test.name.clone(), file) };
    let engine = if test.isa.is_some() { Engine::Isa } else { Engine::C11 };
    if !settings.lists(engine) {
        let reason = format!("only the {engine} engine judges this herd file");
        let skipped = settings.engines.iter().map(|&named| EngineResult::skipped(named, &reason));
        return TestResult { engines: skipped.collect(), ..result };
    }
    // herd7 counts every execution, symmetric or not.
    let options = Options { symmetry: false, ..settings.options };
    let model = if test.isa.is_some() { test.model() } else { options.c_model.model() };
    let exploration = match stop::requested(&options) {
        Some(limit) => Exploration { cut_short: Some(limit), ..Exploration::default() },
        None => explore(&test.program, model, &options),
    };
    let answer = herd::answer(test, &exploration, settings.radix);
    let cut_short = exploration.cut_short.map(|limit| stop::reason(limit, &test.program, &options));
    let unlisted = (exploration.outcomes_cut && answer.reply == Reply::Unknown).then(|| {
        let most = thousands(MOST_OUTCOMES as u64);
        format!("the first {most} final states leave the condition open, and no more are kept: observe fewer values")
    });
    let reason = cut_short.or(answer.fault).or(unlisted);
    let observed: Arc<[String]> = answer.observed.into();
    let outcomes = answer.states.into_iter().map(|state| Outcome {
        values: state.values,
        count: state.count,
        forbidden: false,
        allowed: state.satisfies,
    });
    let status = if answer.reply == Reply::Unknown { Status::Inconclusive } else { Status::Ok };
    let explored = EngineResult {
        outcomes: Arc::new(Outcomes::new(Arc::clone(&observed), outcomes)),
        outcomes_cut: exploration.outcomes_cut,
        executions: Some(exploration.executions),
        reason,
        c_model: test.isa.is_none().then_some(options.c_model),
        ..EngineResult::new(engine, status)
    };
    let answer = Answer {
        reply: answer.reply.to_string(),
        observation: answer.frequency.to_string(),
        log: answer.log,
    };
    TestResult { observed, engines: vec![explored], answer: Some(answer), ..result }
}
