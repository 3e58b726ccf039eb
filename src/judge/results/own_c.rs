//! What a verdict may claim when a backend's C overrides the `ops` that the models judge.

use super::{Note, NoteKind, TestResult, Verdict};
use crate::program::findings::Engine;

impl TestResult {
    /// Whether the test reaches such C, and no engine ran it.
    pub(crate) fn c_was_not_run(&self) -> bool {
        let runs_c = [Engine::Compiled, Engine::Simulate, Engine::Hardware];
        !self.own_c.is_empty() && runs_c.into_iter().all(|engine| self.ran(engine).next().is_none())
    }

    /// A pass of `ops` says nothing about the C, and a machine's pass of the C is no proof.
    pub(super) fn allowing_for_own_c(&self, verdict: Verdict) -> Verdict {
        let explored = self.own_c.is_empty() || self.ran(Engine::Compiled).next().is_some();
        let measured = self.ran(Engine::Hardware).flat_map(|run| &run.hardware).any(|counts| counts.runs > 0)
            || self.ran(Engine::Simulate).flat_map(|run| &run.simulation).any(|it| it.counts.runs > 0);
        match verdict {
            Verdict::Ok | Verdict::Fragile | Verdict::Unseen if !explored && !measured => {
                Verdict::Inconclusive
            }
            Verdict::Ok if !explored => Verdict::Unseen,
            verdict => verdict,
        }
    }

    pub(super) fn own_c_note(&self) -> Option<Note> {
        let skipped = self.engines.iter().find(|result| result.engine == Engine::Compiled);
        let step = skipped.and_then(|result| result.reason.as_deref());
        (self.c_was_not_run() && self.verdict != Verdict::Skipped).then(|| Note {
            kind: NoteKind::UnjudgedC,
            message: format!(
                "the backend's own C overrides its `ops` here, and no engine ran that C: {}",
                step.unwrap_or("add --engine compiled, with a C compiler for the architecture")
            ),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::Results;
    use super::super::examples::{engine, hardware, result};
    use super::*;
    use crate::program::findings::{EngineResult, Status};

    #[test]
    fn only_a_search_of_the_c_makes_it_ok() {
        let judged = |engines: &[EngineResult]| {
            let results =
                Results::new(vec![TestResult { own_c: vec!["read".into()], ..result(engines.to_vec()) }]);
            (results.results[0].verdict, results.exit().code())
        };
        let isa = || engine(Engine::Isa, Status::Ok);
        let known = EngineResult { known: Some("why".into()), ..engine(Engine::Isa, Status::Broken) };
        assert_eq!(judged(&[isa()]), (Verdict::Inconclusive, 3));
        assert_eq!(judged(&[isa(), engine(Engine::Compiled, Status::Skipped)]), (Verdict::Inconclusive, 3));
        assert_eq!(judged(&[engine(Engine::C11, Status::Broken), isa()]), (Verdict::Inconclusive, 3));
        assert_eq!(judged(&[known]), (Verdict::Broken, 3));
        assert_eq!(judged(&[isa(), hardware(0, 20)]), (Verdict::Unseen, 0));
        assert_eq!(judged(&[isa(), engine(Engine::Compiled, Status::Ok)]), (Verdict::Ok, 0));
    }
}
