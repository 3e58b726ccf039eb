//! Starts the search, and starts it again when it turns out to need more than was planned.

use super::aims::Aims;
use super::exploration::Limit;
use super::options::Options;
use super::pause::Abort;
use super::plan::Plan;
use super::search::search;
use super::tally::Tally;
use crate::base::arch::MemoryModel;
use crate::program::{Program, WithoutBackOff};

/// The search is compiled for a few sizes of event set, and moves up when an execution needs it.
type SizedSearch = (usize, fn(&Plan) -> Tally);
const SEARCHES: [SizedSearch; 3] = [(64, search::<1>), (256, search::<4>), (2048, search::<32>)];

/// [`Plan::yields`] in the first round. It is enough for most waits.
const FIRST_YIELDS: u32 = 2;

/// Turns that need each other can go on without end, and each round costs many times the last. So another
/// round follows only one with at most this many branches for each turn that `Options::unroll` allows.
const BRANCHES_PER_TURN: u64 = 1 << 14;
/// The same, when the verdict is already known and only the list of outcomes can grow.
const BRANCHES_PER_TURN_AFTER_FAILURE: u64 = 1 << 7;
/// A cut is rare if it ends at most one in so many branches.
const RARE_CUTS: u64 = 64;

pub(super) fn rounds(program: &Program, model: MemoryModel, options: &Options) -> Tally {
    let mut grains: Vec<_> = program.locations.iter().map(|location| location.width).collect();
    let mut simpler = options.back_off.then(|| program.without_back_off()).flatten();
    let (mut size, mut yields) = (0, FIRST_YIELDS);
    let unlearnt = || options.learning.then(Aims::default);
    let mut aims = unlearnt();
    // What an abandoned search found is real, and is kept in case the next one is cut short.
    let (mut abandoned, mut options) = (Tally::default(), *options);
    loop {
        let (program, jumps_over_fences) = match &simpler {
            Some(WithoutBackOff { program, jumps_over_fences }) => (program, jumps_over_fences.as_slice()),
            None => (program, &[][..]),
        };
        let (capacity, search) = SEARCHES[size];
        let plan = Plan::new(program, jumps_over_fences, model, &options, &grains, aims.as_ref(), yields);
        let mut tally = search(&plan);
        let mut give_up = |limit| {
            tally.merge(std::mem::take(&mut abandoned));
            tally.cut_short(limit);
        };
        match plan.abort.into_inner() {
            Some(Abort::Limit(limit)) => {
                give_up(limit);
                return tally;
            }
            Some(Abort::Overflow) if size + 1 == SEARCHES.len() => {
                give_up(Limit::Events(capacity));
                return tally;
            }
            Some(Abort::Overflow) => size += 1,
            Some(Abort::TooCoarse { location, grain }) => (grains[location], aims) = (grain, unlearnt()),
            Some(Abort::Stray(stray)) => aims = aims.and_then(|aims| aims.with(program, stray, tally.steps)),
            Some(Abort::BackOffOrders) => (simpler, aims) = (None, unlearnt()),
            None if is_worth_more_yields(&tally, yields, &options) => yields += 1 + yields / 4,
            None | Some(Abort::FirstFailure) => return tally,
        }
        options.most_steps = options.most_steps.map(|most| most.saturating_sub(tally.steps));
        abandoned.merge(tally.into_failures());
    }
}

fn is_worth_more_yields(tally: &Tally, yields: u32, options: &Options) -> bool {
    let per_turn = if tally.has_failure() { BRANCHES_PER_TURN_AFTER_FAILURE } else { BRANCHES_PER_TURN };
    tally.cuts.yields.is_some()
        && yields < options.unroll
        && (tally.branches <= per_turn * u64::from(options.unroll) || is_nearly_whole(tally))
}

/// Whether the bound cut so little off a round that the next will hardly cost more.
fn is_nearly_whole(tally: &Tally) -> bool {
    !tally.has_failure() && tally.cuts.unyielded * RARE_CUTS <= tally.branches
}
