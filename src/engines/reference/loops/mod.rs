//! Holds the explorer's treatment of loops against checkers that know nothing of waits, on seeded random
//! programs.
//!
//! `LITMUS_TEST_SEEDS=FIRST..END` makes a longer or another run.

mod assemble;
mod generate;
mod oracle;

use std::collections::BTreeSet;
use std::ops::Range;

use itertools::Itertools;
use rayon::prelude::*;

use super::properties::exactly;
use super::replay;
use crate::base::arch::MemoryModel;
use crate::engines::explore::{Exploration, Options, explore};
use crate::engines::unfold::as_image;
use crate::program::Program;
use generate::Case;
pub(super) use oracle::Findings;

/// Keeps every search short. One that needs more is not compared.
const STEPS: u64 = 30_000;

/// How many comparisons of each kind could be made, and what the programs did.
#[derive(Debug, Default)]
struct Coverage {
    decided: u32,
    unfolded: u32,
    interleaved: u32,
    hangs: u32,
    races: u32,
    ends: u32,
}

/// A random program with loops, and its model.
pub(super) fn program(seed: u64) -> (Program, MemoryModel) {
    let case = Case::random(seed);
    (assemble::assemble(&case), case.model)
}

fn options() -> Options {
    Options { unroll: 6, most_steps: Some(STEPS), ..Options::default() }
}

fn require(holds: bool, complaint: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(complaint()) }
}

/// All that it finds must replay.
fn search(program: &Program, model: MemoryModel, options: &Options) -> Result<Exploration, String> {
    let found = explore(program, model, options);
    for witness in &found.failures {
        replay(program, model, witness).map_err(|error| format!("{error}: {witness:?}"))?;
    }
    Ok(found)
}

fn check(case: &Case) -> Result<Coverage, String> {
    let (program, model) = (assemble::assemble(case), case.model);
    let found = search(&program, model, &options())?;
    let (ours, decided) = (Findings::of(&found), found.cut_short.is_none());
    let covers = |name: &str, other: &Findings| {
        require(!decided || ours.covers(other), || {
            format!("it misses what {name} has: {ours:?} against {other:?}")
        })
    };

    let interleaved = oracle::interleaved(&program, case.is_sequential());
    if let Some(interleaved) = &interleaved {
        covers("an interleaving", interleaved)?;
        let is_exact = case.is_sequential() && !interleaved.race;
        require(!is_exact || interleaved.covers(&ours), || {
            format!("no interleaving has {ours:?}: {interleaved:?}")
        })?;
    }
    let unrolled = oracle::unrolled(&program, model, &options());
    covers("the unrolled program", &unrolled)?;

    let switches = [
        ("symmetry", Options { symmetry: false, ..options() }),
        ("back-off", Options { back_off: false, ..options() }),
        ("waits", Options { waits: false, unroll: 2, ..options() }),
    ];
    for (name, options) in switches.iter().filter(|(name, _)| *name != "symmetry" || case.has_twins()) {
        let other = search(&program, model, options)?;
        covers(&format!("the search without {name}"), &Findings::of(&other))?;
        let is_complete = other.cut_short.is_none();
        require(!is_complete || Findings::of(&other).covers(&ours), || format!("it finds more with {name}"))?;
    }

    // An outcome that the others lack has to be proved by a witness.
    let known: BTreeSet<_> =
        interleaved.iter().chain([&unrolled]).flat_map(|other| &other.outcomes).collect();
    for extra in ours.outcomes.iter().filter(|outcome| !known.contains(outcome)).take(2) {
        search(&Program { forbid: Some(exactly(extra)), ..program.clone() }, model, &options())?;
    }
    Ok(Coverage {
        decided: decided.into(),
        unfolded: super::unfolded::check(&program, model, &options())?.into(),
        interleaved: (decided && interleaved.is_some()).into(),
        hangs: ours.hang.into(),
        races: ours.race.into(),
        ends: (decided && !ours.hang && !ours.outcomes.is_empty()).into(),
    })
}

fn seeds(default: Range<u64>) -> Range<u64> {
    let asked = std::env::var("LITMUS_TEST_SEEDS").ok().map(|text| {
        let (first, end) = text.split_once("..").expect("LITMUS_TEST_SEEDS is FIRST..END");
        first.parse().unwrap()..end.parse().unwrap()
    });
    asked.unwrap_or(default)
}

fn check_all(default: Range<u64>) {
    let seeds = seeds(default);
    let count = (seeds.end - seeds.start) as u32;
    let explain = |seed| {
        check(&Case::random(seed)).map_err(|why| format!("seed {seed}: {why}\n{}", Case::random(seed)))
    };
    let results: Vec<_> = seeds.into_par_iter().map(explain).collect();
    let (passed, failed): (Vec<Coverage>, Vec<String>) = results.into_iter().partition_result();
    let shortest = failed.iter().sorted_by_key(|complaint| complaint.len()).take(8).join("\n");
    assert!(failed.is_empty(), "{} of {count} programs differ. The shortest:\n{shortest}", failed.len());

    let sum = |part: fn(&Coverage) -> u32| passed.iter().map(part).sum::<u32>();
    let total = Coverage {
        decided: sum(|each| each.decided),
        unfolded: sum(|each| each.unfolded),
        interleaved: sum(|each| each.interleaved),
        hangs: sum(|each| each.hangs),
        races: sum(|each| each.races),
        ends: sum(|each| each.ends),
    };
    println!("of {count} programs: {total:?}");
    let Coverage { decided, unfolded, interleaved, hangs, races, ends } = total;
    assert!(unfolded > count / 3);
    assert!(decided.min(interleaved) > count / 2 && hangs.min(ends) > count / 8 && races > count / 50);
}

#[test]
fn leaving_out_vain_attempts_loses_nothing() {
    let saves = |seed| {
        let case = Case::with_attempts(seed);
        let (program, model) = (assemble::assemble(&case), case.model);
        let compared = super::unfolded::check(&program, model, &options());
        let executions = |retries| {
            as_image::search(&program, model, &Options { retries, ..options() }).map(|it| it.executions)
        };
        compared.unwrap_or_else(|why| panic!("seed {seed}: {why}\n{case}"))
            && executions(true) < executions(false)
    };
    let seeds = seeds(0..60);
    let saved = seeds.clone().into_par_iter().filter(|&seed| saves(seed)).count();
    println!("{saved} programs have fewer executions");
    assert!(saved > seeds.count() / 8);
}

#[test]
fn several_guesses_lose_nothing_and_nor_does_giving_up_on_one() {
    let saves = |seed| {
        let case = Case::with_buffering(seed);
        let (program, model) = (assemble::assemble(&case), case.model);
        super::unfolded::check(&program, model, &options())
            .unwrap_or_else(|why| panic!("seed {seed}: {why}\n{case}"));
        let program = super::unfolded::as_machine_code(&program, model);
        let search = |giving_up| {
            as_image::search(&program, model, &Options { giving_up, ..options() })
                .filter(|it| it.cut_short.is_none())
        };
        let Some((with, without)) = search(true).zip(search(false)) else { return false };
        let [ours, theirs] = [&with, &without].map(super::unfolded::findings);
        assert!(ours.covers(&theirs) && theirs.covers(&ours), "seed {seed}: {ours:?} for {theirs:?}\n{case}");
        with.dead_branches < without.dead_branches
    };
    let seeds = seeds(0..300);
    let saved = seeds.clone().into_par_iter().filter(|&seed| saves(seed)).count();
    println!("{saved} programs have fewer dead branches");
    assert!(saved > seeds.count() / 8);
}

#[test]
fn loops_lose_and_invent_nothing() {
    check_all(0..600);
}

#[test]
#[ignore = "takes two minutes"]
fn nor_do_they_in_many_more_programs() {
    check_all(3_000..7_000);
}
