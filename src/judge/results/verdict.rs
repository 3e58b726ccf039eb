//! From what each engine found to one verdict, and the notes that qualify it.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::TestResult;
use crate::program::findings::{Engine, EngineResult, Status};

/// What the engines found together. The worst comes first.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    VariantArray,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Verdict {
    /// The test can fail on this architecture; or in C11, when no architecture's model ran; or the
    /// engines contradict each other.
    Broken,
    /// A complete engine was cut short, a finding could not be settled, or no engine ran the backend's own C.
    Inconclusive,
    /// C11 allows a failure but this architecture's code does not: another compiler or CPU may.
    Fragile,
    /// A complete engine finished and found no failure.
    Ok,
    /// Only incomplete engines ran, or one shard's part of a search, and saw no failure.
    Unseen,
    /// Nothing could run.
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Note {
    pub kind: NoteKind,
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum NoteKind {
    /// Something in the test's file is suspect.
    Warning,
    /// The `ok` of `isa` needs a dependency, which a compiler may remove.
    Dependency,
    /// The `ok` of `c11` needs a release sequence that C++20 and Rust do not have.
    ReleaseSequence,
    /// The `ok` of `c11` needs RC11's ban on load buffering, which ISO C does not have.
    LoadBuffering,
    /// The `ok` is about RC11, and no architecture's model ran.
    C11Only,
    /// The backend's own C overrides its `ops`, and no engine ran it.
    UnjudgedC,
    /// The standard mapping is correct, and a real compiler's code is not.
    Compiler,
    /// A real compiler's code passes, but has an outcome that neither `c11` nor `isa` has.
    Surplus,
    /// An engine or a machine showed what a complete engine excludes for the same code.
    Contradiction,
}

impl TestResult {
    /// Works out all that follows from `engines`. It can be called again after they change.
    pub(super) fn judge(&mut self) {
        for result in &mut self.engines {
            result.statistics = result.hardware.as_ref().and_then(|hardware| hardware.statistics());
        }
        let contradicted = self.contradictions().any(|contradiction| contradiction.counts());
        self.verdict = if contradicted {
            Verdict::Broken
        } else {
            self.allowing_for_own_c(self.first_verdict_that_matches())
        };
        self.known = !contradicted
            && self.deciding_failures().next().is_some()
            && self.deciding_failures().all(|failure| failure.known.is_some());
        let compiled = self.ran(Engine::Compiled).next().is_some();
        let contradictions = self.contradictions().map(|contradiction| contradiction.note());
        let derived =
            self.c11_only().into_iter().chain(self.own_c_note()).chain(contradictions).collect_vec();
        self.notes.retain(|note| match note.kind {
            NoteKind::Warning | NoteKind::Compiler | NoteKind::Surplus => true,
            NoteKind::ReleaseSequence | NoteKind::LoadBuffering => self.verdict != Verdict::Broken,
            NoteKind::Dependency => !compiled && self.verdict != Verdict::Broken,
            NoteKind::C11Only | NoteKind::UnjudgedC | NoteKind::Contradiction => false,
        });
        self.notes.extend(derived);
    }

    /// The engines whose failure makes it broken or fragile.
    pub(crate) fn deciding_failures(&self) -> impl Iterator<Item = &EngineResult> {
        let in_machine_code =
            |result: &EngineResult| result.status == Status::Broken && result.engine.judges_machine_code();
        let machine_only = self.engines.iter().any(in_machine_code) && self.machine_model_ran();
        let failed = matches!(self.verdict, Verdict::Broken | Verdict::Fragile);
        self.engines.iter().filter(move |result| {
            failed
                && result.status == Status::Broken
                && (!machine_only || result.engine.judges_machine_code())
        })
    }

    fn machine_model_ran(&self) -> bool {
        self.ran(Engine::Isa).chain(self.ran(Engine::Compiled)).next().is_some()
    }

    fn first_verdict_that_matches(&self) -> Verdict {
        let any = |status: Status, of: fn(Engine) -> bool| {
            self.engines.iter().any(|result| result.status == status && of(result.engine))
        };
        let failed = any(Status::Broken, |_| true);
        // Every machine can run an interleaving.
        let binds = |engine: Engine| engine.judges_machine_code() || engine == Engine::Shuttle;
        let unsettled = |result: &EngineResult| {
            let empty = result.engine.is_complete() && result.executions == Some(0);
            !result.unsettled.is_empty() || (empty && result.status == Status::Ok)
        };
        if any(Status::Broken, binds) || (failed && !self.machine_model_ran()) {
            Verdict::Broken
        } else if self.engines.iter().any(|result| result.is_unfinished_search() || unsettled(result)) {
            Verdict::Inconclusive
        } else if self.engines.iter().any(|result| result.clean_part().is_some()) {
            Verdict::Unseen
        } else if failed {
            Verdict::Fragile
        } else if any(Status::Ok, Engine::is_complete) {
            Verdict::Ok
        } else if any(Status::Inconclusive, |engine| matches!(engine, Engine::Simulate | Engine::Hardware)) {
            Verdict::Inconclusive
        } else if self.engines.iter().any(|result| result.status == Status::Ok || result.executions > Some(0))
        {
            Verdict::Unseen
        } else if any(Status::Inconclusive, |_| true) {
            // The run ended before anything looked at this test.
            Verdict::Inconclusive
        } else {
            Verdict::Skipped
        }
    }

    fn c11_only(&self) -> Option<Note> {
        (self.verdict == Verdict::Ok && self.answer.is_none() && !self.machine_model_ran()).then(|| Note {
            kind: NoteKind::C11Only,
            message: format!(
                "ok is about RC11 only: it forbids load buffering, which ISO C, Arm and RISC-V allow. \
                 Add --engine {} to judge the architecture",
                if self.program { Engine::Compiled } else { Engine::Isa }
            ),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::super::examples::{engine, hardware, result};
    use super::Engine::{C11, Compiled, Hardware, Isa, Loom, Shuttle, Simulate};
    use super::Status::{Broken, Inconclusive, Ok, Skipped};
    use super::*;

    fn judged(engines: impl IntoIterator<Item = EngineResult>) -> TestResult {
        let mut result = result(engines);
        result.judge();
        result
    }

    #[test]
    fn the_first_row_that_matches_is_the_verdict() {
        let cases: &[(&[(Engine, Status)], Verdict)] = &[
            (&[(C11, Ok), (Isa, Broken)], Verdict::Broken),
            (&[(C11, Inconclusive), (Isa, Ok), (Compiled, Broken)], Verdict::Broken),
            (&[(Isa, Ok), (Hardware, Broken)], Verdict::Broken),
            (&[(C11, Broken), (Isa, Skipped), (Hardware, Ok)], Verdict::Broken),
            (&[(C11, Inconclusive), (Shuttle, Broken)], Verdict::Broken),
            (&[(Compiled, Ok), (Shuttle, Broken)], Verdict::Broken),
            (&[(C11, Broken), (Isa, Inconclusive)], Verdict::Inconclusive),
            (&[(C11, Inconclusive), (Isa, Ok)], Verdict::Inconclusive),
            (&[(Compiled, Ok), (Compiled, Inconclusive)], Verdict::Inconclusive),
            (&[(Loom, Ok), (Hardware, Inconclusive)], Verdict::Inconclusive),
            (&[(C11, Broken), (Isa, Ok)], Verdict::Fragile),
            (&[(Loom, Broken), (Compiled, Ok)], Verdict::Fragile),
            (&[(C11, Ok), (Isa, Ok), (Loom, Inconclusive)], Verdict::Ok),
            (&[(Loom, Inconclusive)], Verdict::Unseen),
            (&[(C11, Skipped), (Hardware, Ok)], Verdict::Unseen),
            (&[(Simulate, Ok)], Verdict::Unseen),
            (&[(Simulate, Inconclusive)], Verdict::Inconclusive),
            (&[(C11, Broken), (Simulate, Ok)], Verdict::Broken),
            (&[(Compiled, Inconclusive), (Simulate, Ok)], Verdict::Inconclusive),
            (&[(Compiled, Inconclusive), (Simulate, Broken)], Verdict::Broken),
            (&[(C11, Skipped), (Loom, Skipped)], Verdict::Skipped),
        ];
        for (engines, verdict) in cases {
            assert_eq!(
                judged(engines.iter().map(|&(e, status)| engine(e, status))).verdict,
                *verdict,
                "{engines:?}"
            );
        }
        assert_eq!(judged([EngineResult::inconclusive(Loom, "interrupted")]).verdict, Verdict::Inconclusive);
        let empty = EngineResult { executions: Some(0), ..engine(Isa, Ok) };
        assert_eq!(judged([engine(C11, Ok), empty]).verdict, Verdict::Inconclusive);
    }

    #[test]
    fn a_failure_is_known_only_if_every_engine_behind_it_is() {
        let known = |e| EngineResult { known: Some("why".into()), ..engine(e, Broken) };
        assert!(judged([engine(C11, Broken), known(Isa)]).known);
        assert!(!judged([known(C11), engine(Isa, Broken)]).known);
        assert!(!judged([known(Isa), engine(Compiled, Broken)]).known);
        assert!(!judged([EngineResult { status: Ok, ..known(Isa) }]).known);
    }

    #[test]
    fn notes_qualify_a_pass() {
        let kinds =
            |engines: &[EngineResult]| judged(engines.to_vec()).notes.iter().map(|n| n.kind).collect_vec();
        assert_eq!(kinds(&[engine(C11, Ok)]), [NoteKind::C11Only]);
        assert_eq!(kinds(&[engine(C11, Ok), engine(Isa, Ok)]), []);
        assert_eq!(kinds(&[engine(Compiled, Ok), hardware(1, 20)]), [NoteKind::Contradiction]);
        assert_eq!(kinds(&[engine(Compiled, Ok), hardware(0, 20)]), []);
        assert_eq!(kinds(&[engine(Compiled, Broken), hardware(1, 20)]), []);
    }
}
