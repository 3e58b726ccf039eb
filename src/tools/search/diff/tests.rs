//! The enumeration against brute force, and the pruning against no pruning.

use std::collections::BTreeSet;

use itertools::{Itertools, iproduct};

use super::small::{all_rings, on_one_location};
use super::*;
use crate::base::arch::Arch;
use crate::program::Width;
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::tools::search::Target;
use crate::tools::search::sketch::{Letter, Medium, Sketch, Step};
use crate::tools::search::spell::Claim;
use crate::translate::expand::expand;

fn letters(operations: &[Operation]) -> Vec<Letter> {
    operations.iter().copied().map(Letter::call).collect()
}

/// The letters of each thread, which on one location or in a ring decide a program up to renaming.
fn spelling(threads: &[Vec<Step>]) -> Vec<Vec<Letter>> {
    threads.iter().map(|steps| steps.iter().map(|step| step.letter).collect()).sorted().collect()
}

#[test]
fn each_program_on_one_location_comes_once() {
    let letters = letters(&[Operation::Read, Operation::Write, Operation::Exchange]);
    let ours = on_one_location(&letters, 3).iter().map(|threads| spelling(threads)).collect_vec();
    let dealt = std::iter::repeat_n(iproduct!(0..3, &letters).collect_vec(), 3).multi_cartesian_product();
    let all: BTreeSet<Vec<Vec<Letter>>> = dealt
        .map(|steps| {
            steps.into_iter().map(|(t, l)| (t, *l)).into_group_map().into_values().sorted().collect()
        })
        .collect();
    assert_eq!(ours.into_iter().sorted().collect_vec(), Vec::from_iter(all));
}

#[test]
fn reads_and_writes_make_the_six_classic_rings() {
    let rings = all_rings(&letters(&[Operation::Read, Operation::Write]), Width::U32, false);
    let spellings = rings.iter().map(|ring| spelling(&ring.sketch([None; 2]).threads));
    assert_eq!((rings.len(), spellings.unique().count()), (6, 6));
}

#[test]
fn the_tree_of_a_sketch_is_what_its_text_parses_to() {
    let backend = Backend::find("traditional").unwrap();
    for (letter, first_private) in iproduct!(Letter::all(), [1, 2]) {
        if first_private == 1 && letter.medium() == Some(Medium::Plain) {
            continue;
        }
        let guarded = Step { guarded: true, ..Step::new(letter, 1) };
        let threads = vec![vec![Step::new(Letter::call(Operation::Read), 0), guarded, Step::new(letter, 1)]];
        let sketch = Sketch::new(Width::U64, threads, first_private);
        let claim = Claim { name: "t", about: "", tags: &[], clause: None, observe_all: true };
        let parsed = Test::parse(Source::new("t.yaml", sketch.yaml(&claim))).unwrap();
        let [ours, theirs] = [sketch.test(), parsed].map(|test| expand(&test, &backend).unwrap());
        let behaviour = |program: &crate::program::Program| {
            let outcomes = crate::engines::explore::explore(
                program,
                crate::base::arch::MemoryModel::Sc,
                &Options::default(),
            )
            .outcomes;
            let names = program.observed.iter().map(|observed| observed.name.clone()).collect_vec();
            (
                outcomes,
                names,
                program.locations.clone(),
                program.threads[0].code.iter().filter(|i| i.op.access().is_some()).count(),
            )
        };
        assert_eq!(behaviour(&ours), behaviour(&theirs), "{letter:?}");
    }
}

#[test]
fn pruning_loses_no_cause() {
    use Operation::*;
    let old = Backend::find("traditional").unwrap();
    let text =
        "name: new\nops:\n  memory_barrier(): atomic_thread_fence(acq_rel)\n  write_barrier(): return\n";
    let new = old.extended_by(Source::new("new.yaml", text)).unwrap();
    let [old, new] = [old, new].map(|backend| Judge { backend, target: Target::Isa(Arch::Riscv64) });
    let (operations, options) =
        (vec![Read, Write, ReadBarrier, WriteBarrier, MemoryBarrier], Options::default());
    let alphabet = Alphabet::probe(&old, &new, &operations, &options).unwrap();

    let (barriers, accesses): (Vec<Letter>, Vec<Letter>) =
        alphabet.letters().partition(|letter| letter.medium().is_none());
    let between = barriers.into_iter().map(Some).chain([None]).collect_vec();
    let rings = all_rings(&accesses, Width::U32, false);
    let sketches = iproduct!(&rings, &between, &between).map(|(ring, &a, &b)| ring.sketch([a, b]));
    let mirrored = |sketch: &Sketch| {
        let thread = |steps: &Vec<Step>| steps.iter().map(|step| (step.letter, step.guarded)).collect_vec();
        sketch.threads.iter().map(thread).sorted().collect_vec()
    };
    let sketches = sketches.unique_by(mirrored).collect_vec();
    let all = sketches.len() as u64;
    let hits = Comparer::new(&old, &new, &alphabet, options, &|_, _| {}).hits(sketches).unwrap();
    let hits = hits.into_iter().flatten().collect_vec();
    assert!(
        hits.iter().any(|hit| hit.sketch.steps().all(|step| step.letter.medium() != Some(Medium::Plain)))
    );

    let pruned = diff(
        &old,
        &new,
        &Settings { size: 6, random: 0, seed: 0, operations, compiles_too: false, options },
        &|_, _| {},
    )
    .unwrap();
    assert_eq!(pruned.coverage[1].programs, all);
    assert!(pruned.coverage[1].explored < all);
    assert_eq!(
        pruned.causes.iter().map(|cause| cause.operations.clone()).collect_vec(),
        [[WriteBarrier], [MemoryBarrier]]
    );
    let is_hit: BTreeSet<_> = hits.iter().map(|hit| mirrored(&hit.sketch)).collect();
    let extends_a_hit = |sketch: &Sketch| {
        (0..2).filter(|&thread| sketch.threads[thread].len() == 3).any(|thread| {
            let mut smaller = sketch.clone();
            smaller.threads[thread].remove(1);
            is_hit.contains(&mirrored(&smaller))
        })
    };
    let hits = hits.iter().filter(|hit| !extends_a_hit(&hit.sketch)).collect_vec();
    assert_eq!(pruned.causes.iter().map(|cause| cause.hits).sum::<u64>(), hits.len() as u64);
}
