//! Holds the simulation against the exhaustive search and the axioms, on seeded random programs.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.

use std::cell::Cell;

use itertools::Itertools;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::programs::{Shape, programs};
use super::properties::exactly;
use super::unfolded::{as_machine_code, findings};
use crate::base::arch::MemoryModel;
use crate::engines::explore::Options;
use crate::engines::simulate::{self, Extent, Plan, Simulation};
use crate::engines::unfold::as_image;
use crate::program::Program;

const CASES: u32 = 40;
/// Enough for most programs to show all their outcomes. The others get the usual number.
const FEW_RUNS: u64 = 200;

fn simulated(program: &Program, model: MemoryModel, plan: &Plan) -> Option<Simulation> {
    as_image::with_task(program, model, &Options::default(), |task| simulate::run_task(task, plan))
}

/// Gives how many outcomes it reached, and how many there are.
fn check(program: &Program, model: MemoryModel) -> Result<[usize; 2], TestCaseError> {
    let (program, options) = (as_machine_code(program, model), Options { unroll: 4, ..Options::default() });
    let Some(all) = as_image::search(&program, model, &options).filter(|it| it.cut_short.is_none()) else {
        return Ok([0; 2]);
    };
    let plans = [Extent::Runs(FEW_RUNS), Extent::Usual].map(|extent| Plan { extent, ..Plan::default() });
    let tries = plans.into_iter().filter_map(|plan| Some((plan, simulated(&program, model, &plan)?)));
    let Some((plan, some)) = tries.find_or_last(|(_, it)| it.report.outcomes.len() >= all.outcomes.len())
    else {
        return Ok([0; 2]);
    };
    let (allowed, reached) = (findings(&all), findings(&some.report));
    prop_assert!(allowed.covers(&reached), "it reaches {reached:?}, and only {allowed:?} is allowed");
    prop_assert_eq!(some.broken_runs > 0, !some.report.failures.is_empty());

    // The rarest outcome is the likeliest to need reorderings. Its run must be told, and be the same when made alone.
    let rarest = some.report.outcomes.iter().min_by_key(|outcome| outcome.count);
    let forbidding = Program { forbid: rarest.map(|outcome| exactly(&outcome.values)), ..program };
    let Some(broken) = simulated(&forbidding, model, &plan) else { return Ok([0; 2]) };
    for trace in some.report.failures.iter().chain(&broken.report.failures) {
        super::traced::replay(trace, model)
            .map_err(|cause| TestCaseError::fail(format!("{cause}: {trace:#?}")))?;
    }
    if let (Some(shrunk), [trace]) = (&broken.shrunk, &broken.report.failures[..]) {
        let alone = Plan { seed: shrunk.seed, extent: Extent::Runs(1), ..plan };
        let again = simulated(&forbidding, model, &alone).map(|it| format!("{:?}", it.report.failures));
        prop_assert_eq!(again, Some(format!("{:?}", broken.report.failures)));
        let is_interleaving = super::traced::replay(trace, model).is_ok_and(|it| it.knots().next().is_none());
        let reorders = shrunk.needed.iter().any(|it| trace.events[it.event].access().is_some());
        prop_assert!(is_interleaving || reorders, "{shrunk:?} names no reordering of {trace:#?}");
    }
    prop_assert_eq!(broken.shrunk.is_some(), rarest.is_some() || some.shrunk.is_some());
    Ok([reached.outcomes.len(), allowed.outcomes.len()])
}

fn check_all_machines(shape: Shape) {
    for model in [MemoryModel::Tso, MemoryModel::Armv8, MemoryModel::Rvwmo, MemoryModel::Rvtso] {
        let mut config = Config { failure_persistence: None, max_shrink_iters: 300, ..Config::default() };
        if std::env::var_os("PROPTEST_CASES").is_none() {
            config.cases = CASES;
        }
        if config.rng_seed == RngSeed::Random {
            config.rng_seed = RngSeed::Fixed(1);
        }
        let totals = Cell::new([0; 2]);
        let result = TestRunner::new(config).run(&programs(model, shape), |program| {
            let counts = check(&program, model)?;
            totals.set([0, 1].map(|it| totals.get()[it] + counts[it]));
            Ok(())
        });
        result.unwrap_or_else(|error| panic!("under {model}: {error}"));
        let [reached, allowed] = totals.get();
        println!("{shape:?} under {model}: {reached} of {allowed} outcomes");
        assert!(
            allowed > 0 && 100 * reached >= 95 * allowed,
            "under {model}, {reached} of {allowed} outcomes"
        );
    }
}

#[test]
fn straight_programs_show_most_outcomes_and_no_other() {
    check_all_machines(Shape::Straight);
}

#[test]
fn mixed_sizes_show_most_outcomes_and_no_other() {
    check_all_machines(Shape::MixedSizes);
}

#[test]
fn loops_show_most_outcomes_and_no_other() {
    check_all_machines(Shape::Loops);
}

#[test]
fn pairs_show_most_outcomes_and_no_other() {
    check_all_machines(Shape::Wide);
    check_all_machines(Shape::WideAndHalves);
}
