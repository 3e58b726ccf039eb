//! Holds the shards' parts of a search of machine code against the search that is not split, on seeded random programs.

use std::sync::LazyLock;

use itertools::Itertools;
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::TestRunner;
use rayon::{ThreadPool, ThreadPoolBuilder};

use super::loops::{self, Findings};
use super::programs::{Shape, programs};
use super::unfolded::{as_machine_code, findings};
use crate::base::arch::MemoryModel;
use crate::engines::explore::Options;
use crate::engines::unfold::{Report, Share, as_image};
use crate::program::Program;
use crate::program::findings::{Gap, Shard};

/// What came of splitting one search.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Came {
    /// It was cut short, or too small.
    Unsplit,
    /// A shard learnt something, and did it all.
    Alone,
    Refuted,
    /// The parts cover it, and one of them has all that there is to find.
    Covered,
    /// No part has.
    Needed,
}

fn check(program: &Program, model: MemoryModel, count: u32, on_cores: bool) -> Result<Came, String> {
    static CORES: LazyLock<ThreadPool> =
        LazyLock::new(|| ThreadPoolBuilder::new().num_threads(2).build().unwrap());
    let (program, options) = (
        as_machine_code(program, model),
        Options { unroll: 4, most_steps: Some(2_000), ..Options::default() },
    );
    let whole = (model != MemoryModel::Sc).then(|| as_image::search(&program, model, &options)).flatten();
    let Some(whole) = whole.filter(|whole| whole.cut_short.is_none()).as_ref().map(findings) else {
        return Ok(Came::Unsplit);
    };
    let options = Options { most_steps: (!on_cores).then_some(100_000), ..options };
    let search = |index| {
        CORES.install(|| as_image::search_shard(&program, model, &options, Some(Shard { index, count })))
    };
    let shards: Vec<(Report, Share)> = (1..=count).filter_map(search).collect();

    let (mut parts, mut united, mut is_needed) = (Vec::new(), Findings::default(), true);
    for (report, share) in &shards {
        let found = findings(report);
        let is_part = matches!(share, Share::Part(_));
        if report.cut_short.is_none() && !is_part && !found.covers(&whole) {
            return Err(format!("a shard that claims the whole search finds {found:?} for {whole:?}"));
        }
        if !whole.covers(&found) {
            return Err(format!("a shard invents something: {found:?} for {whole:?}"));
        }
        if let Share::Part(part) = share {
            parts.push(part.clone());
            is_needed &= !found.covers(&whole);
            united.outcomes.extend(found.outcomes);
            (united.fault, united.race, united.hang) =
                (united.fault | found.fault, united.race | found.race, united.hang | found.hang);
        }
    }
    if parts.len() < count as usize {
        let is_alone = shards.iter().any(|(_, share)| matches!(share, Share::Alone));
        return Ok(if is_alone { Came::Alone } else { Came::Unsplit });
    }
    match Gap::among(&parts) {
        Some(Gap::Refuted) => Ok(Came::Refuted),
        Some(gap) => Err(format!("the shards do not fit together: {gap:?}")),
        None if !united.covers(&whole) => Err(format!("the parts find {united:?} for {whole:?}")),
        None => Ok(if is_needed { Came::Needed } else { Came::Covered }),
    }
}

fn check_all(cases: impl Iterator<Item = (Program, MemoryModel)>) {
    let came = |(number, (program, model)): (u32, (Program, MemoryModel))| {
        check(&program, model, 2 + number % 3, number % 4 == 0)
            .unwrap_or_else(|why| panic!("program {number}, under {model}: {why}\n{program:?}"))
    };
    let counts = (0..).zip(cases).map(came).counts();
    println!("{counts:?}");
    let count = |came| counts.get(&came).copied().unwrap_or(0);
    assert!(count(Came::Needed) * 20 > counts.values().sum(), "{counts:?}");
    assert!(count(Came::Refuted) * 10 < count(Came::Needed) + count(Came::Covered), "{counts:?}");
}

fn without_loops(count: usize) -> impl Iterator<Item = (Program, MemoryModel)> {
    let models =
        <MemoryModel as strum::VariantArray>::VARIANTS.iter().filter(|&&model| model != MemoryModel::Sc);
    let mut runner = TestRunner::deterministic();
    let program =
        move |&model| (programs(model, Shape::Straight).new_tree(&mut runner).unwrap().current(), model);
    models.cycle().take(count).map(program)
}

#[test]
fn the_parts_of_a_search_find_what_the_whole_does() {
    check_all(without_loops(300).chain((0..200).map(loops::program)));
}

#[test]
#[ignore = "takes a minute"]
fn so_they_do_in_many_more_programs() {
    check_all(without_loops(4_000).chain((1_000..4_000).map(loops::program)));
}
