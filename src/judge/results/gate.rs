//! What fails a run, and so its exit code.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Engine, EngineResult, NoteKind, Problem, Results, Status, TestResult, Verdict};
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::text::one_line;

/// What fails the run, besides a broken test that is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Gate {
    /// Known failures do.
    pub strict: bool,
    pub deny_fragile: bool,
}

impl Gate {
    /// Fails whatever either does.
    pub(crate) fn union(self, other: Gate) -> Gate {
        Gate { strict: self.strict || other.strict, deny_fragile: self.deny_fragile || other.deny_fragile }
    }

    /// What one result makes of the exit code.
    pub(crate) fn exit(self, result: &TestResult) -> Exit {
        let excused = result.known && !self.strict;
        let of_verdict = match result.verdict {
            Verdict::Broken if !excused => Exit::Broken,
            Verdict::Fragile if self.deny_fragile && !excused => Exit::Broken,
            Verdict::Inconclusive => Exit::Inconclusive,
            _ => Exit::Success,
        };
        let hardware = || result.ran(Engine::Hardware);
        let contradicted = result.notes.iter().any(|note| note.kind == NoteKind::Contradiction);
        let of_hardware = if contradicted && hardware().any(|run| !run.is_emulated()) {
            Exit::Tool
        } else if hardware().any(|run| run.status == Status::Inconclusive) {
            Exit::Inconclusive
        } else {
            Exit::Success
        };
        of_verdict.max(of_hardware)
    }
}

impl Results {
    pub(crate) fn exit(&self) -> Exit {
        let verdicts = self.results.iter().map(|result| self.gate.exit(result));
        let problems = self.problems().into_iter().map(|problem| problem.blame.exit());
        let incomplete = self.incomplete().map(|_| Exit::Inconclusive);
        verdicts.chain(problems).chain(incomplete).max().unwrap_or_default()
    }

    /// The errors, and what fails the run as a whole.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        let all_skipped = self.results.iter().all(|result| result.verdict == Verdict::Skipped);
        let nothing_ran = (all_skipped && !self.results.is_empty() && self.errors.is_empty())
            .then(|| "nothing could run: every test was skipped".to_owned());
        self.errors.iter().cloned().chain(nothing_ran.map(tool_problem)).collect()
    }

    /// Adds an error for each architecture on which a test did not run on real machines alone. A test
    /// that nothing could run, for an operation that its header lacks, is no fault of the runner's.
    pub(crate) fn require_hardware(&mut self) {
        let lack = |result: &TestResult| {
            let arch = result.arch.map_or("C".to_owned(), |arch| arch.to_string());
            let counted = |run: &EngineResult| run.hardware.as_ref().is_some_and(|counts| counts.runs > 0);
            if result.ran(Engine::Hardware).any(EngineResult::is_emulated) {
                Some(format!("the {arch} runner is emulated, which is no evidence about ordering"))
            } else if !result.ran(Engine::Hardware).any(counted) {
                Some(format!("`{}` did not run on a real {arch} machine", one_line(&result.test)))
            } else {
                None
            }
        };
        let judged = self.results.iter().filter(|result| result.verdict != Verdict::Skipped);
        let lacking =
            judged.filter_map(|result| Some((result.arch, lack(result)?))).unique_by(|(arch, _)| *arch);
        let problems = lacking.map(|(_, lack)| tool_problem(format!("--require-hardware: {lack}")));
        self.errors = std::mem::take(&mut self.errors).into_iter().chain(problems).unique().collect();
    }
}

fn tool_problem(message: String) -> Problem {
    Error::tool(message).into()
}

#[cfg(test)]
mod tests {
    use super::super::examples::{engine, hardware, result};
    use super::*;

    fn code(gate: Gate, engines: &[EngineResult]) -> u8 {
        Results { gate, ..Results::new(vec![result(engines.to_vec())]) }.exit().code()
    }

    #[test]
    fn known_and_fragile_failures_fail_only_when_asked() {
        let known = EngineResult { known: Some("why".into()), ..engine(Engine::Isa, Status::Broken) };
        let fragile = [engine(Engine::C11, Status::Broken), engine(Engine::Isa, Status::Ok)];
        let (lax, strict) = (Gate::default(), Gate { strict: true, ..Gate::default() });
        let deny = Gate { deny_fragile: true, ..lax };
        assert_eq!([lax, strict, deny].map(|gate| code(gate, std::slice::from_ref(&known))), [0, 1, 0]);
        assert_eq!([lax, strict, deny].map(|gate| code(gate, &fragile)), [0, 0, 1]);
    }

    #[test]
    fn hardware_that_is_absent_emulated_or_unfinished_is_no_pass() {
        let required = |last: &[EngineResult]| {
            let mut results = Results::new(vec![result([hardware(0, 20)]), result(last.to_vec())]);
            results.require_hardware();
            results.exit().code()
        };
        let isa = engine(Engine::Isa, Status::Ok);
        let mut emulated = hardware(0, 20);
        emulated.hardware.as_mut().unwrap().emulated = true;
        let unfinished = EngineResult { status: Status::Inconclusive, ..hardware(0, 3) };
        assert_eq!(required(&[isa.clone(), hardware(0, 20)]), 0);
        assert_eq!(required(&[isa.clone(), emulated]), 4);
        assert_eq!(required(&[isa.clone(), engine(Engine::Hardware, Status::Skipped)]), 4);
        assert_eq!(code(Gate::default(), &[isa, unfinished]), 3);
    }

    #[test]
    fn skipping_every_test_is_no_pass() {
        assert_eq!(code(Gate::default(), &[engine(Engine::Isa, Status::Skipped)]), 4);
    }
}
