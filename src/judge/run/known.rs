//! Holds the results against the `known` entries: marks the failures that they accept, and finds the
//! entries that no longer describe one.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::{Checked, Plan, Subject};
use crate::base::arch::Arch;
use crate::judge::results::TestResult;
use crate::program::findings::{Engine, EngineResult, Status};
use crate::read::backend::{Backend, Case, Known};

/// An entry, and what the engines that it covers have shown.
struct Tracked<'a> {
    entry: &'a Known,
    /// The backend whose file holds it. With none, it is in `litmus.yaml`.
    owner: Option<&'a Backend>,
    /// An engine failed, or was cut short and still might.
    may_hold: bool,
    /// Where a complete engine passed.
    passed_on: BTreeSet<Arch>,
    passed_in_c11: bool,
}

/// Returns a sentence for each stale entry.
pub(super) fn apply(subjects: &[Subject], checked: &mut [Checked], plan: &Plan) -> Vec<String> {
    let own = plan
        .backends
        .iter()
        .flat_map(|&(backend, _)| backend.known.iter().map(move |entry| (entry, Some(backend))));
    let entries = plan.settings.known.iter().map(|entry| (entry, None)).chain(own);
    let track = |(entry, owner)| Tracked {
        entry,
        owner,
        may_hold: false,
        passed_on: BTreeSet::new(),
        passed_in_c11: false,
    };
    let mut entries = entries.map(track).collect_vec();
    for (subject, checked) in subjects.iter().zip(checked) {
        let built_in = subject.test().is_some_and(|test| test.built_in);
        for result in checked.results.iter_mut().filter(|_| !matches!(subject, Subject::Herd(_))) {
            let Some(arch) = result.arch else { continue };
            let c_was_not_run = result.c_was_not_run();
            let mut engines = std::mem::take(&mut result.engines);
            for engine in engines.iter_mut().filter(|engine| engine.status != Status::Skipped) {
                let applies = |tracked: &&mut Tracked| {
                    tracked.owner.is_none_or(|owner| result.backend.as_ref() == Some(&owner.name))
                        && covers(tracked.entry, result, built_in, engine)
                };
                let applying = entries.iter_mut().filter(applies).collect_vec();
                for tracked in applying {
                    tracked.meet(engine, arch);
                    tracked.may_hold |= c_was_not_run && tracked.entry.engine.is_empty();
                }
            }
            result.engines = engines;
        }
    }
    let ran = |name: &String| subjects.iter().any(|subject| subject.name() == name);
    let all_its_tests_ran = |tracked: &&Tracked| match &tracked.entry.test[..] {
        [] => plan.settings.all_tests,
        tests => tests.iter().all(ran),
    };
    entries
        .iter()
        .filter(|tracked| tracked.is_refuted())
        .filter(all_its_tests_ran)
        .map(Tracked::describe)
        .collect()
}

/// A sentence for each entry with which nothing can fail.
pub(super) fn warnings(plan: &Plan) -> Vec<String> {
    let own = plan.backends.iter().map(|&(backend, _)| (&backend.known, Some(backend)));
    let lists = [(&plan.settings.known, None)].into_iter().chain(own);
    let blind = lists.filter(|(entries, _)| entries.iter().any(Known::matches_everything));
    blind
        .map(|(_, owner)| {
            format!("a known entry in {} accepts every failure: give it a `test`", place(owner))
        })
        .collect()
}

fn place(owner: Option<&Backend>) -> String {
    owner.map_or("litmus.yaml".to_owned(), |backend| format!("backend {}", backend.name))
}

/// Whether `entry` would accept a failure of this engine, with its compiler if it has one.
pub(crate) fn covers(entry: &Known, result: &TestResult, built_in_test: bool, engine: &EngineResult) -> bool {
    let cc = engine.compiler.as_ref().map(|cc| format!("{} {} {}", cc.cc, cc.label, cc.version));
    result.arch.is_some_and(|arch| {
        entry.matches(&Case {
            test: &result.test,
            built_in_test,
            backend: result.backend.as_deref().unwrap_or_default(),
            arch,
            engine: engine.engine,
            cc: cc.as_deref(),
        })
    })
}

impl Tracked<'_> {
    fn meet(&mut self, engine: &mut EngineResult, arch: Arch) {
        match engine.status {
            Status::Broken => {
                self.may_hold = true;
                engine.known.get_or_insert_with(|| self.entry.why.clone());
            }
            Status::Inconclusive if engine.engine.is_complete() => self.may_hold = true,
            Status::Ok if engine.engine.is_complete() => {
                self.passed_on.insert(arch);
                self.passed_in_c11 |= engine.engine == Engine::C11;
            }
            _ => {}
        }
    }

    /// A user cannot edit a built-in entry, so it is stale only once every architecture has had its say.
    fn is_refuted(&self) -> bool {
        let everywhere = match &self.entry.arch[..] {
            [] => self.passed_in_c11,
            arches => arches.iter().all(|arch| self.passed_on.contains(arch)),
        };
        !self.may_hold && !self.passed_on.is_empty() && (everywhere || !self.entry.built_in)
    }

    fn describe(&self) -> String {
        let tests =
            if self.entry.test.is_empty() { "every test".to_owned() } else { self.entry.test.join(", ") };
        let place = place(self.owner);
        format!(
            "the known entry for {tests} in {place} is stale: it no longer fails on {}. Remove or narrow it ({})",
            self.passed_on.iter().join(", "),
            self.entry.why.split_whitespace().join(" "),
        )
    }
}
