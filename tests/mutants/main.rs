//! Breaks each operation of a C backend in each way that `fault` knows, and holds the suite to catching it.
//!
//! A contract test calls one operation, so one backend carries a mutant of each operation at once, and a
//! mutant is caught when a test of its own operation and width is broken.

#[path = "../common/mod.rs"]
pub mod common;

mod fault;
mod layer;
mod operation;

use std::collections::{BTreeSet, HashMap};

use itertools::Itertools;
use rayon::prelude::*;

use common::{Scratch, missing};
use fault::{Arch, Mutant};

const ARCHES: [Arch; 3] = [Arch::X86, Arch::Aarch64, Arch::Riscv64];
const TOOLS: [&str; 4] =
    ["x86_64-linux-gnu-gcc", "aarch64-linux-gnu-gcc", "riscv64-linux-gnu-gcc", "clang-19"];
/// How the name of a test at 8 and 16 bits ends.
const SMALL: &str = ".u8-u16";

#[derive(serde::Deserialize)]
struct Test {
    name: String,
    tags: Vec<String>,
}

fn contract_tests() -> Vec<Test> {
    let list = Scratch::new().run("list tests --tag contract --format json").exits(0).json();
    let mut tests: Vec<Test> = serde_json::from_value(list["tests"].clone()).unwrap();
    // These may fail for another reason than their operation's mutant: one of `init`, or gcc 12's own fault.
    tests.retain(|test| !test.name.contains(".init") && !test.name.contains(".cut"));
    tests
}

fn all_mutants() -> Vec<Mutant> {
    let targets = itertools::iproduct!(ARCHES, operation::all());
    targets.flat_map(|(arch, operation)| fault::mutants(&operation, arch)).collect()
}

/// The verdict of each test, under `compiled`.
fn verdicts(backend: &str, arch: Arch, compiler: &str, tests: &str) -> HashMap<String, String> {
    let scratch = Scratch::new();
    scratch.write("mutants.yaml", backend);
    let ran =
        scratch.run(&format!("run {tests} -b mutants.yaml -a {arch} -e compiled --cc {compiler} -f junit"));
    assert!(matches!(ran.code, Some(0 | 1 | 3)), "{}", ran.stderr);
    let report = roxmltree::Document::parse(&ran.stdout).unwrap();
    let verdict = |case: roxmltree::Node| {
        let verdict = case.descendants().find(|node| node.attribute("name") == Some("verdict"))?;
        Some((case.attribute("name")?.to_owned(), verdict.attribute("value")?.to_owned()))
    };
    report.descendants().filter(|node| node.has_tag_name("testcase")).filter_map(verdict).collect()
}

/// Those of the mutants that break none of their tests: the likely ones, or else all.
fn survivors<'a>(mutants: &[&'a Mutant], tests: &[Test], only_likely: bool) -> Vec<&'a Mutant> {
    let tests_of = |mutant: &Mutant| {
        let own = tests.iter().filter(|test| mutant.operation.is_tested_by(&test.name, &test.tags));
        let own = own.map(|test| &*test.name).filter(|name| name.ends_with(SMALL) == (mutant.bits < 32));
        let (likely, rest): (Vec<&str>, Vec<&str>) = own.partition(|name| {
            let name = format!("{}$", name.trim_end_matches(SMALL));
            mutant.likely_tests().iter().any(|word| name.contains(word))
        });
        if only_likely && !likely.is_empty() { likely } else { [likely, rest].concat() }
    };
    // Mutants that share a test go in different backends.
    let mut taken = HashMap::new();
    let backends = mutants.iter().copied().into_group_map_by(|mutant| {
        let operation = (!mutant.operation.is_flag()).then_some(mutant.operation.name.clone());
        let count = taken.entry((mutant.arch, mutant.compiler(), operation, mutant.bits < 32)).or_insert(0);
        *count += 1;
        (mutant.arch, mutant.compiler(), *count)
    });
    let try_one = |((arch, compiler, _), mutants): ((Arch, &str, u32), Vec<&'a Mutant>)| {
        let mut correct = operation::all();
        correct.retain(|other| other.is_flag() || mutants.iter().any(|mutant| mutant.operation == *other));
        let names: BTreeSet<&str> = mutants.iter().flat_map(|mutant| tests_of(mutant)).collect();
        let found =
            verdicts(&layer::backend(arch, &correct, &mutants), arch, compiler, &names.iter().join(" "));
        let survives = |mutant: &&Mutant| tests_of(mutant).iter().all(|&test| found[test] != "broken");
        mutants.into_iter().filter(survives).collect_vec()
    };
    backends.into_par_iter().flat_map_iter(try_one).collect()
}

/// Every mutant is caught or equivalent, and not both.
fn hold_the_suite_to(mutants: &[Mutant]) {
    let tests = contract_tests();
    let lived = survivors(&mutants.iter().collect_vec(), &tests, true);
    let (equivalent, suspects): (Vec<&Mutant>, Vec<_>) =
        lived.iter().partition(|mutant| mutant.equivalence().is_some());
    let missed = survivors(&suspects, &tests, false);
    let accused = mutants.iter().filter(|mutant| {
        mutant.equivalence().is_some() && !equivalent.iter().any(|other| std::ptr::eq(*other, *mutant))
    });
    let accused = accused.collect_vec();
    for arch in ARCHES {
        let count = |list: &[&Mutant]| list.iter().filter(|mutant| mutant.arch == arch).count();
        let (all, equivalent, missed) =
            (count(&mutants.iter().collect_vec()), count(&equivalent), count(&missed));
        println!(
            "{arch}: {all} mutants, {} caught, {equivalent} equivalent, {missed} missed",
            all - equivalent - missed
        );
    }
    let reasons = equivalent.iter().filter_map(|mutant| mutant.equivalence()).counts();
    reasons.into_iter().sorted().for_each(|(reason, count)| println!("{count} equivalent: {reason}"));
    let lines = |list: &[&Mutant]| list.iter().map(ToString::to_string).sorted().join("\n");
    assert!(
        missed.is_empty() && accused.is_empty(),
        "missed:\n{}\ncaught, though argued to be equivalent:\n{}",
        lines(&missed),
        lines(&accused)
    );
}

#[test]
fn the_generator_knows_every_operation() {
    let listed = Scratch::new().run("list operations --format json").exits(0).json();
    let listed = listed["operations"].as_array().unwrap().iter();
    let listed = listed.filter(|item| !item["about"].as_str().unwrap().starts_with("primitive"));
    let names = listed.map(|item| item["name"].as_str().unwrap().split('(').next().unwrap().to_owned());
    let known: BTreeSet<String> = operation::all().into_iter().map(|operation| operation.name).collect();
    assert_eq!(names.collect::<BTreeSet<_>>(), known);
}

#[test]
fn a_sample_of_mutants_is_caught() {
    if missing(&TOOLS) {
        return;
    }
    hold_the_suite_to(&fastrand::Rng::with_seed(1).choose_multiple(all_mutants(), 150));
}

/// Without this, a mutant might be caught for what is wrong with them all.
#[test]
#[ignore = "a long sweep"]
fn the_layer_with_no_fault_passes() {
    if missing(&TOOLS) {
        return;
    }
    let setups = all_mutants().into_iter().map(|mutant| (mutant.arch, mutant.compiler())).unique();
    for (arch, compiler) in setups {
        // That pair is for the mutants with no clobber alone, and gcc 12 gets a 32-bit comparison wrong there.
        let tag = if (arch, compiler) == (Arch::Riscv64, "gcc") { "compiler" } else { "contract" };
        let found =
            verdicts(&layer::backend(arch, &operation::all(), &[]), arch, compiler, &format!("--tag {tag}"));
        let failed = found.iter().filter(|(_, verdict)| *verdict != "ok").sorted().collect_vec();
        assert!(found.len() > 100 && failed.is_empty(), "{compiler} for {arch}: {failed:?}");
    }
}

#[test]
#[ignore = "a long sweep"]
fn every_mutant_is_caught_or_equivalent() {
    if missing(&TOOLS) {
        return;
    }
    hold_the_suite_to(&all_mutants());
}
