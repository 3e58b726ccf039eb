//! What fails a run, and so its exit code.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Change, NoteKind, Problem, Promises, Results, TestResult, Verdict};
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::text::{counted, one_line};
use crate::program::findings::{Engine, EngineResult, Status};

/// What fails the run, besides a broken test that is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(default)]
pub(crate) struct Gate {
    /// Known failures do.
    pub strict: bool,
    pub deny_fragile: bool,
    pub deny_skipped: bool,
    pub deny_warnings: bool,
    /// A failure that the baseline has too does not. What is checked less than it was there does.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub only_new: bool,
}

impl Gate {
    /// Fails whatever either denies.
    pub(crate) fn union(self, other: Gate) -> Gate {
        Gate {
            strict: self.strict || other.strict,
            deny_fragile: self.deny_fragile || other.deny_fragile,
            deny_skipped: self.deny_skipped || other.deny_skipped,
            deny_warnings: self.deny_warnings || other.deny_warnings,
            only_new: self.only_new || other.only_new,
        }
    }

    /// What one result makes of the exit code.
    pub(crate) fn exit(self, result: &TestResult) -> Exit {
        let is_old = self.only_new && result.failed_before();
        let excused = is_old || (result.known && !self.strict);
        let of_verdict = match result.verdict {
            Verdict::Broken if !excused => Exit::Broken,
            Verdict::Fragile if self.deny_fragile && !excused => Exit::Broken,
            Verdict::Skipped if self.deny_skipped => Exit::Broken,
            Verdict::Inconclusive => Exit::Inconclusive,
            _ if (result.known || is_old) && result.is_unfinished() => Exit::Inconclusive,
            _ if self.only_new && result.change() == Some(Change::LessChecked) => Exit::Inconclusive,
            _ => Exit::Success,
        };
        let mut runs = result.ran(Engine::Hardware).chain(result.ran(Engine::Simulate));
        let unfinished = runs.any(|run| run.status == Status::Inconclusive);
        let of_hardware = if unfinished { Exit::Inconclusive } else { Exit::Success };
        of_verdict.max(of_hardware)
    }
}

impl TestResult {
    /// One engine's accepted failure is no answer for another that did not finish, or never saw the C.
    pub(crate) fn is_known_but_unfinished(&self) -> bool {
        self.known && self.is_unfinished()
    }

    fn is_unfinished(&self) -> bool {
        self.engines.iter().any(EngineResult::is_unfinished_search) || self.c_was_not_run()
    }
}

impl Results {
    pub(crate) fn exit(&self) -> Exit {
        let verdicts = self.results.iter().map(|result| self.gate.exit(result));
        let errors =
            self.errors.iter().cloned().chain(self.nothing_ran()).map(|problem| problem.blame.exit());
        let denied = self.denied().next().map(|_| Exit::Broken);
        let incomplete = self.incomplete().map(|_| Exit::Inconclusive);
        verdicts.chain(errors).chain(denied).chain(incomplete).max().unwrap_or_default()
    }

    /// The errors, and what fails the run as a whole.
    pub(crate) fn problems(&self) -> Vec<Problem> {
        self.errors.iter().cloned().chain(self.nothing_ran()).chain(self.denied()).collect()
    }

    /// What is suspect in the tests' files, each once, with a result that it is about.
    pub(crate) fn test_warnings(&self) -> impl Iterator<Item = (&TestResult, &str)> {
        let notes =
            self.results.iter().flat_map(|result| result.notes.iter().map(move |note| (result, note)));
        let warnings = notes.filter(|(_, note)| note.kind == NoteKind::Warning);
        warnings.map(|(result, note)| (result, note.message.as_str())).unique_by(|&(_, message)| message)
    }

    /// A problem for each backend of which nothing was checked on some architecture.
    fn nothing_ran(&self) -> Vec<Problem> {
        let is_skipped = |result: &TestResult| result.verdict == Verdict::Skipped;
        if !self.errors.is_empty() {
            return Vec::new();
        }
        if !self.results.iter().any(is_skipped) {
            return self.nothing_offered();
        }
        if self.results.iter().all(is_skipped) {
            return vec![tool_problem("nothing could run: every test was skipped".to_owned())];
        }
        let targets =
            self.results.iter().filter_map(|result| Some(((result.backend.as_ref()?, result.arch?), result)));
        let unchecked = targets
            .into_group_map()
            .into_iter()
            .filter(|(_, results)| results.iter().copied().all(is_skipped));
        let by_backend = unchecked.map(|(target, _)| target).sorted().into_group_map();
        let problem = |(backend, arches): (&String, Vec<_>)| {
            let (backend, arches) = (one_line(backend), arches.iter().join(", "));
            tool_problem(format!(
                "nothing could run for backend `{backend}` on {arches}: every test was skipped"
            ))
        };
        by_backend.into_iter().sorted().map(problem).chain(self.nothing_offered()).collect()
    }

    /// A problem for each backend that has no result at all. In one shard, that may be chance.
    fn nothing_offered(&self) -> Vec<Problem> {
        let is_shard = self.parts.iter().any(|part| part.shard.is_some()) && self.parts.len() == 1;
        let has_none = |promises: &&Promises| {
            let target = (Some(&promises.backend), Some(promises.arch));
            !is_shard && self.results.iter().all(|result| (result.backend.as_ref(), result.arch) != target)
        };
        let backends = self.promises.iter().filter(has_none).map(|promises| one_line(&promises.backend));
        let problem = |backend| {
            tool_problem(format!(
                "nothing could run: backend `{backend}` offers nothing that these tests check, or they are \
                 tests of a compiler and need --cc"
            ))
        };
        backends.unique().map(problem).collect()
    }

    /// What `--deny skipped` and `--deny warnings` fail.
    fn denied(&self) -> impl Iterator<Item = Problem> {
        let mut skipped =
            self.results.iter().filter(|result| self.gate.deny_skipped && result.verdict == Verdict::Skipped);
        let skipped = skipped.next().map(|first| {
            let (count, test) = (counted(skipped.count() as u64 + 1, "result"), one_line(&first.test));
            format!("--deny skipped: {count} skipped, first `{test}`")
        });
        let of_run = self.stale.len() + self.warnings.len() + usize::from(!self.left_out.is_empty());
        let warnings = self.gate.deny_warnings.then(|| of_run + self.test_warnings().count());
        let warnings = warnings.filter(|&count| count > 0);
        let warnings = warnings.map(|count| format!("--deny warnings: {}", counted(count as u64, "warning")));
        skipped.into_iter().chain(warnings).map(|message| Error::input(message).into())
    }

    /// Adds an error for each architecture on which a test did not run on real machines alone. A herd file
    /// that no engine was asked to answer is no fault of the runner's.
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
        let judged = self.results.iter().filter(|result| {
            result.verdict != Verdict::Skipped || result.backend.is_some() || result.program
        });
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
