//! One YAML test through the engines that need no tool.
//!
//! `c11`, loom and shuttle know no architecture, so they run once for each backend. A test's searches
//! take turns: a long one spreads over the pool by itself, and two at once would need the memory of both.

use std::sync::Arc;

use super::trial::Trial;
use super::{Checked, Plan, definition, stop};
use crate::base::arch::Arch;
use crate::engines::dependency::rests_on_dependency;
use crate::engines::standards::Reliance;
use crate::judge::lint;
use crate::judge::results::{Definition, Note, NoteKind, TestResult};
use crate::judge::target::Target;
use crate::program::findings::{Engine, EngineResult, Status};
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::read::suite;
use crate::translate::emit::Layer;

const RACES: &str = "a test of the compiler is about machine code, and may race on purpose";
const DEPENDENCY: &str =
    "ok rests on a dependency, which a compiler may remove: check with --engine compiled";

/// Gives a result for each of the plan's targets for it, in their order.
pub(super) fn check(test: &Test, plan: &Plan) -> Checked {
    let unchecked = test.built_in || stop::requested(&plan.settings.options).is_some();
    let warnings = if unchecked { Vec::new() } else { lint::warnings(test) };
    let notes = warnings.iter().map(|warning| Note { kind: NoteKind::Warning, message: warning.to_string() });
    let blank = TestResult { notes: notes.collect(), ..of_test(test) };
    let with_backend = |(backend, file): &(&Backend, Arc<Definition>)| {
        let targets = plan.targets(test).filter(|&(target, _)| std::ptr::eq(target, *backend));
        let arches: Vec<Arch> = targets.map(|(_, arch)| arch).collect();
        if arches.is_empty() {
            return Checked::default();
        }
        let trial = Trial::new(test, backend, &blank.observed, plan.settings);
        let (backend, backend_file) = (Some(backend.name.clone()), Some(Arc::clone(file)));
        let results = on_each_arch(&trial, &arches, &TestResult { backend, backend_file, ..blank.clone() });
        Checked { results, problems: trial.into_problems(), ..Checked::default() }
    };
    plan.backends.iter().map(with_backend).fold(Checked::default(), |mut all, more| {
        all.results.extend(more.results);
        all.problems.extend(more.problems);
        all
    })
}

/// The result of a test with a backend on an architecture, before any engine has run.
pub(crate) fn blank(test: &Test, backend: &Backend, arch: Arch) -> TestResult {
    TestResult {
        backend: Some(backend.name.clone()),
        backend_file: Some(Arc::new(definition(&backend.sources, backend.built_in))),
        arch: Some(arch),
        own_c: own_c(test, backend, arch),
        ..of_test(test)
    }
}

/// A header has no `ops` to override.
fn own_c(test: &Test, backend: &Backend, arch: Arch) -> Vec<String> {
    if backend.wraps_header || !backend.has_own_c(arch) {
        return Vec::new();
    }
    Layer::new(backend, arch).own_operations(test).iter().map(ToString::to_string).collect()
}

fn of_test(test: &Test) -> TestResult {
    let file = definition(std::slice::from_ref(&test.source), test.built_in);
    let file = Arc::new(Definition { about: test.about.clone(), tags: test.tags.clone(), ..file });
    let observed = test.observed.iter().map(|watched| watched.name.clone()).collect();
    TestResult { observed, ..TestResult::new(test.name.clone(), file) }
}

fn on_each_arch(trial: &Trial, arches: &[Arch], blank: &TestResult) -> Vec<TestResult> {
    let on = |&arch: &Arch| {
        let own_c = own_c(trial.test, trial.backend, arch);
        with_isa(trial, arch, TestResult { arch: Some(arch), own_c, ..blank.clone() })
    };
    let mut results: Vec<TestResult> = arches.iter().map(on).collect();
    // A failure in C11 needs explaining only where no failure of the machine code says more.
    let says_more = |result: &TestResult| result.engines.iter().any(|engine| engine.status == Status::Broken);
    let portable = portable_engines(trial, !results.iter().all(says_more));
    let notes = if results.iter().all(says_more) { Vec::new() } else { beyond_standards(trial, &portable) };
    for result in &mut results {
        result.engines.extend(portable.iter().cloned());
        result.notes.extend(notes.iter().cloned());
    }
    results
}

/// What an `ok` of `c11` needs that a standard does not promise.
fn beyond_standards(trial: &Trial, portable: &[EngineResult]) -> Vec<Note> {
    let passed = portable.iter().find(|result| (result.engine, result.status) == (Engine::C11, Status::Ok));
    let (Ok(program), Some(_)) = (&trial.c11, passed) else { return Vec::new() };
    let note = |reliance: Reliance| {
        let kind = match reliance {
            Reliance::ReleaseSequence => NoteKind::ReleaseSequence,
            Reliance::BanOnLoadBuffering => NoteKind::LoadBuffering,
        };
        Note { kind, message: format!("the ok of c11 {reliance}") }
    };
    Reliance::all(program, &trial.settings.options).map(note).collect()
}

fn with_isa(trial: &Trial, arch: Arch, mut result: TestResult) -> TestResult {
    let options = &trial.settings.options;
    let isa = trial.engine(Engine::Isa, |c11| {
        let target = Target::Isa(arch);
        let isa = trial.united(&target, &target.lower(c11.clone()), true, |_| {});
        if isa.status == Status::Ok && rests_on_dependency(c11, arch, options) {
            result.notes.push(Note { kind: NoteKind::Dependency, message: DEPENDENCY.to_owned() });
        }
        isa
    });
    result.engines.extend(isa);
    result
}

fn portable_engines(trial: &Trial, explained: bool) -> Vec<EngineResult> {
    if suite::races(trial.test) {
        let skip = |engine| trial.engine(engine, |_| EngineResult::skipped(engine, RACES));
        return [Engine::C11, Engine::Loom, Engine::Shuttle].into_iter().filter_map(skip).collect();
    }
    let mut rc11 = None;
    let c11 = trial.engine(Engine::C11, |program| {
        trial.united(&Target::C11, [program], explained, |found| rc11 = Some(found.clone()))
    });
    let mut results = Vec::new();
    #[cfg(feature = "loom-shuttle")]
    {
        let explained = explained && c11.as_ref().is_none_or(|c11| c11.status != Status::Broken);
        results.extend(super::interleavings::loom(trial, rc11.zip(c11.as_ref()), explained));
        results.extend(super::interleavings::shuttle(trial, explained));
    }
    results.splice(0..0, c11);
    results
}
