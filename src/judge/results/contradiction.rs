//! Engines check each other: what one saw and a complete engine excludes for the same code.

use std::collections::HashSet;

use super::{Note, NoteKind, TestResult};
use crate::program::findings::{Engine, EngineResult, FindingKind, Status};

/// `seen` has something that `model` says cannot happen.
pub(super) struct Contradiction<'a> {
    seen: &'a EngineResult,
    model: &'a EngineResult,
    what: String,
}

impl TestResult {
    /// At most one for each engine that saw too much.
    pub(super) fn contradictions(&self) -> impl Iterator<Item = Contradiction<'_>> {
        self.engines.iter().filter(|seen| seen.status != Status::Skipped).filter_map(|seen| {
            let mut models = self.engines.iter().filter(|model| model.is_finished() && covers(model, seen));
            models.find_map(|model| Some(Contradiction { seen, model, what: excess(seen, model)? }))
        })
    }
}

/// Whether `model` allows every execution that `seen` counts. A compiler may take interleavings away,
/// so `compiled` says nothing of shuttle's.
fn covers(model: &EngineResult, seen: &EngineResult) -> bool {
    match (seen.engine, model.engine) {
        (Engine::Shuttle, Engine::C11 | Engine::Isa) | (Engine::Loom, Engine::C11) => true,
        (Engine::Simulate | Engine::Hardware, Engine::Compiled) => match (&model.compiler, &seen.compiler) {
            (Some(a), Some(b)) => a.label == b.label && a.version == b.version,
            // The user's own executable.
            (a, b) => a.is_none() && b.is_none(),
        },
        _ => false,
    }
}

/// An outcome or a failure of `seen` that `model` lacks.
fn excess(seen: &EngineResult, model: &EngineResult) -> Option<String> {
    // A machine goes on after a fault or a hang, and the model has no outcome for that. And the search of a
    // program lists none once it has found a failure.
    let goes_on = matches!(seen.engine, Engine::Simulate | Engine::Hardware)
        && model.failures.iter().any(|failure| failure.kind != FindingKind::Forbidden);
    // loom's outcomes include its false alarms.
    if model.is_exhaustive() && !goes_on && seen.engine != Engine::Loom {
        let mut stray: HashSet<Vec<u64>> = seen.outcomes.iter().map(|outcome| outcome.values).collect();
        model.outcomes.iter().for_each(|outcome| _ = stray.remove(&outcome.values));
        if let Some(values) = stray.into_iter().min() {
            return Some(seen.outcomes.describe(&values));
        }
    }
    let unmatched = match seen.engine {
        Engine::Simulate | Engine::Hardware => seen.status == Status::Broken && model.status == Status::Ok,
        _ => seen.failures.iter().any(|ours| model.failures.iter().all(|theirs| theirs.kind != ours.kind)),
    };
    unmatched.then(|| "a failure".to_owned())
}

impl Contradiction<'_> {
    /// An emulator may be wrong in ways of its own.
    pub(super) fn counts(&self) -> bool {
        !self.seen.is_emulated()
    }

    pub(super) fn note(&self) -> Note {
        let Contradiction { seen, model, what } = self;
        let message = match &seen.hardware {
            Some(hardware) => format!(
                "HARDWARE CONTRADICTS THE MODEL: {} showed {what}, which the model of the same code \
                 forbids. Either litmus or the {} is at fault",
                hardware.machine.name,
                if seen.is_emulated() { "emulator" } else { "machine" }
            ),
            None => format!(
                "THE ENGINES CONTRADICT EACH OTHER: {} showed {what}, which {} excludes for the same code. \
                 litmus is at fault: please report it",
                seen.engine, model.engine
            ),
        };
        Note { kind: NoteKind::Contradiction, message }
    }
}

#[cfg(test)]
mod tests {
    use super::super::examples::{engine, hardware, result};
    use super::super::{Results, Verdict};
    use super::Engine::{C11, Compiled, Isa, Loom, Shuttle, Simulate};
    use super::Status::{Broken, Inconclusive, Ok};
    use super::*;
    use crate::program::findings::Finding;

    /// The verdict, the exit code and the contradictions' notes.
    fn judged(engines: impl IntoIterator<Item = EngineResult>) -> (Verdict, u8, String) {
        let results = Results::new(vec![result(engines)]);
        let notes = results.results[0].notes.iter().filter(|note| note.kind == NoteKind::Contradiction);
        (results.results[0].verdict, results.exit().code(), notes.map(|note| &note.message[..]).collect())
    }

    /// It passes, with the outcomes of an engine that fails.
    fn with_stray_outcome(passing: EngineResult) -> EngineResult {
        EngineResult { outcomes: engine(Shuttle, Broken).outcomes, ..passing }
    }

    #[test]
    fn what_a_complete_engine_excludes_is_broken_and_blames_litmus() {
        let hang = EngineResult {
            status: Broken,
            failures: vec![Finding::new(FindingKind::Hang, "waits")],
            ..engine(Shuttle, Ok)
        };
        let cases = [
            vec![engine(C11, Ok), engine(Isa, Ok), engine(Shuttle, Broken)],
            vec![engine(C11, Broken), engine(Isa, Ok), engine(Shuttle, Broken)],
            vec![engine(C11, Ok), engine(Isa, Ok), engine(Loom, Broken)],
            vec![engine(Isa, Ok), with_stray_outcome(engine(Shuttle, Ok))],
            vec![engine(Isa, Broken), hang],
            vec![engine(Compiled, Ok), engine(Simulate, Broken)],
            vec![engine(Compiled, Ok), with_stray_outcome(engine(Simulate, Ok))],
        ];
        for engines in cases {
            let (verdict, code, notes) = judged(engines.clone());
            assert_eq!((verdict, code), (Verdict::Broken, 1), "{engines:?}");
            assert!(notes.contains("litmus is at fault"), "{engines:?}");
        }
    }

    #[test]
    fn engines_that_agree_or_judge_other_code_do_not_contradict() {
        let cases = [
            (vec![engine(C11, Broken), engine(Isa, Broken), engine(Shuttle, Broken)], Verdict::Broken),
            (vec![engine(Compiled, Ok), engine(Shuttle, Broken)], Verdict::Broken),
            (vec![engine(Isa, Inconclusive), engine(Shuttle, Broken)], Verdict::Broken),
            (vec![engine(C11, Ok), engine(Isa, Ok), engine(Simulate, Broken)], Verdict::Broken),
            (vec![engine(Compiled, Inconclusive), engine(Simulate, Broken)], Verdict::Broken),
            (vec![engine(Compiled, Ok), engine(Simulate, Ok)], Verdict::Ok),
            (vec![engine(Isa, Ok), hardware(1, 20)], Verdict::Broken),
            (vec![engine(C11, Broken), engine(Isa, Ok), engine(Loom, Broken)], Verdict::Fragile),
            (vec![engine(C11, Ok), engine(Isa, Ok), with_stray_outcome(engine(Loom, Ok))], Verdict::Ok),
        ];
        for (engines, expected) in cases {
            let (verdict, _, notes) = judged(engines.clone());
            assert_eq!((verdict, &notes[..]), (expected, ""), "{engines:?}");
        }
    }

    #[test]
    fn a_machine_with_a_stray_outcome_is_broken_and_an_emulator_only_noted() {
        let mut run = with_stray_outcome(hardware(0, 20));
        let (verdict, code, notes) = judged([engine(Compiled, Ok), run.clone()]);
        assert_eq!((verdict, code), (Verdict::Broken, 1));
        assert!(notes.contains("litmus or the machine is at fault"), "{notes}");

        run.hardware.as_mut().unwrap().emulated = true;
        let (verdict, code, notes) = judged([engine(Compiled, Ok), run]);
        assert_eq!((verdict, code), (Verdict::Ok, 0));
        assert!(notes.contains("litmus or the emulator is at fault"), "{notes}");
    }

    #[test]
    fn no_known_entry_excuses_a_contradiction() {
        let known = |which| EngineResult { known: Some("why".into()), ..engine(which, Broken) };
        assert_eq!(judged([known(Isa), known(Shuttle)]).1, 0);
        assert_eq!(judged([engine(Isa, Ok), known(Shuttle)]).1, 1);
    }
}
