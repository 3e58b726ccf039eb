//! One test with one backend, and how what an engine finds for it becomes a result.

use std::sync::{Arc, Mutex, PoisonError};

use itertools::Itertools;

use super::{Settings, stop};
use crate::base::error::Error;
use crate::engines::explore::Exploration;
use crate::judge::explain::{self, Case};
use crate::judge::results::Problem;
use crate::judge::target::{Code, Target};
use crate::program::Program;
use crate::program::execution::Witness;
use crate::program::findings::{Engine, EngineResult, Finding, Outcomes, Status};
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::translate::expand::{ExpandError, expand};

pub(super) struct Trial<'a> {
    pub test: &'a Test,
    pub backend: &'a Backend,
    pub settings: &'a Settings,
    pub c11: Result<Program, ExpandError>,
    observed: Arc<[String]>,
    problems: Mutex<Vec<Problem>>,
}

impl<'a> Trial<'a> {
    pub(super) fn new(
        test: &'a Test,
        backend: &'a Backend,
        observed: &Arc<[String]>,
        settings: &'a Settings,
    ) -> Trial<'a> {
        let c11 = expand(test, backend);
        let problems = match &c11 {
            Err(ExpandError::TooLarge(error)) => vec![error.clone().into()],
            _ => Vec::new(),
        };
        Trial { test, backend, settings, c11, observed: Arc::clone(observed), problems: Mutex::new(problems) }
    }

    pub(super) fn report(&self, error: Error) {
        self.problems.lock().unwrap_or_else(PoisonError::into_inner).push(error.into());
    }

    pub(super) fn into_problems(self) -> Vec<Problem> {
        self.problems.into_inner().unwrap_or_else(PoisonError::into_inner)
    }

    /// What `run` makes of the expanded program, if the engine is wanted.
    pub(super) fn engine(
        &self,
        engine: Engine,
        run: impl FnOnce(&Program) -> EngineResult,
    ) -> Option<EngineResult> {
        let options = &self.settings.options;
        self.settings.lists(engine).then(|| match (&self.c11, stop::requested(options)) {
            (Err(ExpandError::TooLarge(error)), _) => EngineResult::inconclusive(engine, error.message()),
            (Err(error), _) => EngineResult::skipped(engine, error.to_string()),
            (Ok(program), Some(limit)) => {
                EngineResult::inconclusive(engine, stop::reason(limit, program, options))
            }
            (Ok(program), None) => run(program),
        })
    }

    /// A complete engine's result for programs of which any one may run. `searched` is shown each
    /// search, without its outcomes.
    pub(super) fn united<'p>(
        &self,
        target: &Target,
        programs: impl IntoIterator<Item = &'p Program>,
        explained: bool,
        mut searched: impl FnMut(&Exploration),
    ) -> EngineResult {
        let (engine, code) = (target.engine(), |program| explained.then(|| target.code(program)));
        let (mut reason, mut executions, mut failures, mut rows) = (None, 0_u64, Vec::new(), Vec::new());
        let mut outcomes_cut = false;
        for program in programs {
            let (found, outcomes) = target.explore(program, &self.settings.options);
            searched(&found);
            reason =
                reason.or(found.cut_short.map(|limit| stop::reason(limit, program, &self.settings.options)));
            outcomes_cut |= found.outcomes_cut;
            executions = executions.saturating_add(found.executions);
            failures.extend(found.failures.into_iter().map(|witness| (program, finding(program, witness))));
            rows.push(outcomes);
        }
        let sorted = rows.into_iter().kmerge();
        let outcomes = self.outcomes(sorted.map(|outcome| (outcome.values, outcome.count)).coalesce(
            |a, b| {
                if a.0 == b.0 { Ok((a.0, a.1.saturating_add(b.1))) } else { Err((a, b)) }
            },
        ));
        let failures = failures.into_iter().unique_by(|(_, failure)| failure.message.clone());
        let failures = failures.map(|(program, failure)| self.explained(failure, code(program)));
        let c_model = target.arch().is_none().then_some(self.settings.options.c_model);
        EngineResult {
            outcomes,
            outcomes_cut,
            executions: Some(executions),
            c_model,
            ..result(engine, failures.collect(), reason)
        }
    }

    /// From each outcome's values and count.
    pub(super) fn outcomes(&self, rows: impl Iterator<Item = (Vec<u64>, u64)>) -> Arc<Outcomes> {
        let [forbid, allow] =
            [&self.test.forbid, &self.test.allow].map(|clause| Some(&clause.as_ref()?.condition));
        Arc::new(Outcomes::judged(Arc::clone(&self.observed), forbid, allow, rows))
    }

    pub(super) fn explained(&self, failure: Finding, code: Option<Code>) -> Finding {
        let (Some(code), Some(detail), Some(witness)) = (code, self.settings.explain, &failure.witness)
        else {
            return failure;
        };
        let Ok(c11) = &self.c11 else { return failure };
        let place = match code {
            Code::Standard(arch, _) => arch.to_string(),
            Code::Compiled(arch, _) | Code::Written(arch) => arch.to_string(),
            Code::C11 | Code::Interleaved => "C11".to_owned(),
        };
        let title = format!("{}: {} on {place}", self.test.name, self.backend.name);
        let case = Case {
            title: &title,
            source: self.test.source.text(),
            c11,
            code,
            options: self.settings.options,
        };
        let explanation = explain::explain(&case, witness, detail).map_err(|error| self.report(error.into()));
        Finding { explanation: explanation.ok().map(Arc::new), ..failure }
    }
}

/// A failure with its headline, not yet explained.
pub(super) fn finding(program: &Program, witness: Witness) -> Finding {
    let finding = Finding::new((&witness.failure).into(), explain::headline(program, &witness));
    Finding { line: explain::line(program, &witness), witness: Some(Arc::new(witness)), ..finding }
}

/// A failure stands even if the search was cut short.
pub(super) fn result(engine: Engine, failures: Vec<Finding>, cut_short: Option<String>) -> EngineResult {
    let status = match (&failures[..], &cut_short) {
        ([_, ..], _) => Status::Broken,
        ([], Some(_)) => Status::Inconclusive,
        ([], None) => Status::Ok,
    };
    EngineResult { failures, reason: cut_short, ..EngineResult::new(engine, status) }
}
