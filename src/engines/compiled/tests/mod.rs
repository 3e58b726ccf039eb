//! Holds compiled code against the programs that the same tests expand to.
//!
//! Under sequential consistency, orders and fences mean nothing. So a test without races has the same
//! outcomes and the same failures there, whatever a correct compiler made of it.

mod corpus;
pub(super) mod listings;
mod random;

use std::collections::BTreeSet;
use std::io::Write;

use itertools::Itertools;
use rayon::prelude::*;

use super::{Compiled, Searched, build};
use crate::base::arch::{Arch, MemoryModel};
use crate::engines::explore::{Limit, Options, Outcome, explore};
use crate::engines::unfold::{self, Cut, Obstacle};
use crate::program::Program;
use crate::program::execution::Failure;
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::translate::expand::expand;
use crate::translate::toolchain::{Cache, Toolchain};

const ISAS: [Arch; 3] = [Arch::X86_64, Arch::Aarch64Outline, Arch::Riscv64];
const EVERY_COMPILER: [&str; 4] = ["gcc", "clang-14", "clang-16", "clang-19"];
const EVERY_LEVEL: [&str; 5] = ["-O0", "-O1", "-O2", "-O3", "-Os"];

/// Runs `check` for every toolchain of the matrix that is installed, and fails with all that it reports.
fn for_each_toolchain(
    arches: &[Arch],
    compilers: &[&str],
    levels: &[&str],
    check: impl Fn(&Toolchain) -> Vec<String> + Sync,
) {
    let cache = tempfile::tempdir().unwrap();
    let mut toolchains = Vec::new();
    for (&arch, &cc, level) in itertools::iproduct!(arches, compilers, levels) {
        let flags = level.split(' ').map(str::to_owned).collect_vec();
        match Toolchain::new(arch, Some("gcc"), &[]).and(Toolchain::new(arch, Some(cc), &flags)) {
            Ok(toolchain) => {
                toolchains.push(Toolchain { cache: Cache::at(cache.path()).unwrap(), ..toolchain })
            }
            Err(error) => {
                assert!(
                    std::env::var_os("LITMUS_TEST_REQUIRE_TOOLS").is_none_or(|set| set != "1"),
                    "{error}"
                );
                writeln!(std::io::stderr(), "LEFT OUT {cc} {level} for {arch}: {error}").unwrap();
            }
        }
    }
    let report = |toolchain: &Toolchain| {
        let name = format!("{} {}", toolchain.arch, toolchain.label());
        check(toolchain).into_iter().map(move |problem| format!("{name}: {problem}"))
    };
    let problems: Vec<String> = toolchains.par_iter().flat_map_iter(report).collect();
    assert!(problems.is_empty(), "{} problems:\n{}", problems.len(), problems.join("\n"));
}

fn parse(text: &str) -> Test {
    Test::parse(Source::new("test.yaml", text)).unwrap_or_else(|error| panic!("{error}\n{text}"))
}

fn build_all(tests: &[Test], backend: &Backend, toolchain: &Toolchain) -> Vec<Compiled> {
    let built = build(&tests.iter().collect_vec(), backend, toolchain);
    built.into_iter().map(|compiled| compiled.unwrap_or_else(|error| panic!("{error}"))).collect()
}

fn values(outcomes: &[Outcome]) -> BTreeSet<Vec<u64>> {
    outcomes.iter().map(|outcome| outcome.values.clone()).collect()
}

/// The outcomes, the kinds of failure, and what cut the search short.
type Behaviour = (BTreeSet<Vec<u64>>, BTreeSet<String>, Option<String>);

fn of_source(program: &Program) -> Behaviour {
    let found = explore(program, MemoryModel::Sc, &Options::default());
    let kinds = found.failures.iter().map(|witness| match witness.failure {
        Failure::Fault { fault, .. } => fault.to_string(),
        Failure::Forbidden { .. } => "forbidden".to_owned(),
        Failure::Race { .. } => "race".to_owned(),
        Failure::Hang { .. } => "hang".to_owned(),
    });
    let limit = found.cut_short.map(|limit| match limit {
        Limit::Unroll { .. } | Limit::Wait { .. } => "unroll".to_owned(),
        other => format!("{other:?}"),
    });
    (values(&found.outcomes), kinds.collect(), limit)
}

fn of_code(compiled: &Compiled, model: MemoryModel) -> Behaviour {
    let Searched { report, unreplayed } = compiled.search(model, &Options::default());
    let kinds = report.failures.iter().map(|trace| match &trace.failure {
        unfold::Failure::Crash { crash, .. } => crash.to_string(),
        unfold::Failure::Forbidden { .. } => "forbidden".to_owned(),
        unfold::Failure::Race { .. } => "race".to_owned(),
        unfold::Failure::Hang { .. } => "hang".to_owned(),
    });
    let limit = report.cut_short.as_ref().map(|cut| match cut {
        Cut::At { obstacle: Obstacle::Unroll(_), .. } => "unroll".to_owned(),
        other => format!("{other:?}"),
    });
    (values(&report.outcomes), kinds.collect(), unreplayed.map(|cause| cause.to_string()).or(limit))
}

/// The tests whose code does not behave as the test does under sequential consistency.
fn differences(tests: &[Test], backend: &str, toolchain: &Toolchain) -> Vec<String> {
    let backend = Backend::find(backend).unwrap();
    let difference = |(test, compiled): (&Test, Compiled)| {
        let (expected, found) =
            (of_source(&expand(test, &backend).unwrap()), of_code(&compiled, MemoryModel::Sc));
        (found != expected).then(|| format!("{} gives {found:?}, not {expected:?}", test.name))
    };
    tests.iter().zip(build_all(tests, &backend, toolchain)).filter_map(difference).collect()
}

/// Control flow, faults, waits and small widths.
fn shapes() -> Vec<Test> {
    include_str!("shapes.yaml").split("---\n").map(parse).collect()
}

#[test]
fn control_flow_faults_and_waits_survive_compilation() {
    let tests = shapes();
    for_each_toolchain(&ISAS, &["gcc", "clang"], &["-O0", "-O2"], |cc| differences(&tests, "stdatomic", cc));
}

#[test]
fn hardening_and_layout_flags_change_nothing() {
    let tests = shapes();
    let flags = ["-O1 -fstack-protector-all -fPIC -ffunction-sections -fdata-sections -Wl,--gc-sections"];
    for_each_toolchain(&ISAS, &["gcc"], &flags, |cc| differences(&tests, "traditional", cc));
}

#[test]
fn random_programs_compute_the_same_when_compiled() {
    let tests = random::tests(0..8);
    for_each_toolchain(&ISAS, &["gcc", "clang"], &["-O0", "-O2"], |cc| differences(&tests, "stdatomic", cc));
}

#[test]
#[ignore = "it runs 60 toolchains, for minutes"]
fn every_compiler_and_level_keeps_the_meaning_of_random_programs() {
    // gcc 12 miscompiles seed 122 for riscv64, as `tests/compiled/sign-extension.yaml` shows in short.
    let tests = [shapes(), random::tests(100..122), random::tests(123..200)].concat();
    for_each_toolchain(&ISAS, &EVERY_COMPILER, &EVERY_LEVEL, |cc| differences(&tests, "stdatomic", cc));
}
