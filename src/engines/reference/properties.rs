//! Holds the explorer against the enumerator, on seeded random programs.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` make a longer or another run.

use std::cell::Cell;
use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use strum::VariantArray;

use super::enumerate::enumerate;
use super::programs::{Shape, programs};
use super::replay;
use crate::base::arch::MemoryModel;
use crate::engines::explore::{Exploration, Options, explore};
use crate::program::execution::Failure;
use crate::program::{BinOp, Condition, Op, Program, RmwForm};

const CASES: u32 = 120;
/// Each access there is two events, which the enumerator connects one by one.
const WIDE_CASES: u32 = 20;
const BUDGET: usize = 2_000;

fn check_all_models(shape: Shape) {
    let is_defined = |model: &&MemoryModel| {
        !(model.is_language() && matches!(shape, Shape::MixedSizes | Shape::WideAndHalves))
    };
    for &model in MemoryModel::VARIANTS.iter().filter(is_defined) {
        let mut config = Config { failure_persistence: None, max_shrink_iters: 2_000, ..Config::default() };
        if std::env::var_os("PROPTEST_CASES").is_none() {
            config.cases = if shape.is_wide() { WIDE_CASES } else { CASES };
        }
        if config.rng_seed == RngSeed::Random {
            config.rng_seed = RngSeed::Fixed(1);
        }
        let (cases, compared) = (config.cases, Cell::new(0));
        let result = TestRunner::new(config).run(&programs(model, shape), |program| {
            compared.set(compared.get() + u32::from(check(&program, model, shape)?));
            Ok(())
        });
        result.unwrap_or_else(|error| panic!("under {model}: {error}"));
        assert!(
            compared.get() > cases / 3,
            "under {model}, only {} programs were small enough",
            compared.get()
        );
    }
}

/// Says whether the enumerator could do the program.
fn check(program: &Program, model: MemoryModel, shape: Shape) -> Result<bool, TestCaseError> {
    let grains = vec![shape.grain(); program.locations.len()];
    let unfolded = Options { unroll: 4, ..Options::default() };
    let finished = super::unfolded::check(program, model, &unfolded).map_err(TestCaseError::fail)?;
    prop_assert!(finished || shape.has_loops() || model == MemoryModel::Sc);
    let Some(plain) = enumerate(program, model, &grains, BUDGET) else { return Ok(false) };
    let options = Options { symmetry: shape == Shape::Twins, unroll: 4, ..Options::default() };
    let fast = explore(program, model, &options);
    replay_failures(program, model, &fast)?;

    let outcomes: BTreeMap<_, _> =
        fast.outcomes.iter().map(|outcome| (outcome.values.clone(), outcome.count)).collect();
    let fault = fast.failures.iter().any(|witness| matches!(witness.failure, Failure::Fault { .. }));
    let race = fast.failures.iter().any(|witness| matches!(witness.failure, Failure::Race { .. }));
    if shape.has_loops() {
        // The enumerator stops sooner, so what it lacks has to be proved by a witness.
        prop_assert!(
            plain.outcomes.keys().all(|outcome| outcomes.contains_key(outcome)),
            "{plain:?} {outcomes:?}"
        );
        prop_assert!((fault || !plain.fault) && (race || !plain.race));
        for extra in outcomes.keys().filter(|outcome| !plain.outcomes.contains_key(*outcome)).take(3) {
            let program = Program { forbid: Some(exactly(extra)), ..program.clone() };
            replay_failures(&program, model, &explore(&program, model, &options))?;
        }
        return Ok(true);
    }
    prop_assert_eq!(fast.cut_short, None);
    prop_assert!(outcomes.keys().eq(plain.outcomes.keys()), "{plain:?} {outcomes:?}");
    prop_assert_eq!(fault, plain.fault);
    // The enumerator goes on after a fault, where it may find a race that the explorer stops before.
    prop_assert!(race == plain.race || fault);
    // Each execution is built once. Only the enumerator always counts both forms of Arm's `cas`.
    let mut ops = program.threads.iter().flat_map(|thread| &thread.code).map(|instruction| instruction.op);
    let has_two_forms =
        model == MemoryModel::Armv8 && ops.any(|op| matches!(op, Op::Cas { form: RmwForm::Single, .. }));
    if shape != Shape::Twins && !has_two_forms {
        prop_assert_eq!(outcomes, plain.outcomes);
    }
    Ok(true)
}

fn replay_failures(program: &Program, model: MemoryModel, found: &Exploration) -> Result<(), TestCaseError> {
    for witness in &found.failures {
        prop_assert_eq!(replay(program, model, witness).err(), None, "{:?}", witness);
    }
    Ok(())
}

pub(super) fn exactly(outcome: &[u64]) -> Condition {
    outcome.iter().enumerate().fold(Condition::Const(1), |all, (index, value)| {
        let equal =
            Condition::Binary(BinOp::Eq, Condition::Value(index).into(), Condition::Const(*value).into());
        Condition::And(all.into(), equal.into())
    })
}

#[test]
fn straight_programs_have_the_same_executions() {
    check_all_models(Shape::Straight);
}

#[test]
fn mixed_sizes_have_the_same_executions() {
    check_all_models(Shape::MixedSizes);
}

#[test]
fn wide_accesses_have_the_same_executions() {
    check_all_models(Shape::Wide);
}

#[test]
fn wide_accesses_among_their_halves_have_the_same_executions() {
    check_all_models(Shape::WideAndHalves);
}

#[test]
fn waits_on_wide_values_lose_no_outcome() {
    check_all_models(Shape::WideLoops);
}

#[test]
fn waits_lose_no_outcome() {
    check_all_models(Shape::Loops);
}

#[test]
fn symmetry_loses_no_outcome() {
    check_all_models(Shape::Twins);
}
