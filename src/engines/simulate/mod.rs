//! The `simulate` engine: random executions of machine code, each one that the architecture's model allows.
//!
//! A `run` takes time and memory in step with its length, and depends on nothing but its seed. Its `temper` says
//! what it provokes. The first that fails is `shrink`ed, and `tell` makes a trace of it. `docs/simulate.md` has
//! the argument.

mod accesses;
mod assemble;
mod ending;
mod excerpt;
mod hang;
mod history;
mod log;
mod memory;
mod run;
mod schedule;
mod shrink;
mod tally;
mod tell;
mod temper;

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use rayon::prelude::*;

use crate::engines::unfold::{Cut, Job, Report, Task};
use crate::program::execution::EventIndex;
use ending::Ending;
use run::{Run, Wanted};
use tally::Tally;

/// Without a number of runs, it makes the most of these that the work allows.
const USUAL_RUNS: [u64; 9] = [20, 50, 100, 200, 500, 1_000, 2_000, 5_000, 10_000];
/// In instructions. That is a few seconds of one core.
const USUAL_WORK: u64 = 60_000_000;
/// It gives up after so much work on runs that could not be finished.
const MOST_WASTE: u64 = 1 << 25;

/// Which runs to make. The one of number `n` has the seed `seed + n`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Plan {
    pub seed: u64,
    pub extent: Extent,
    /// Only those whose numbers leave the first when divided by the second.
    pub part: (u64, u64),
}

impl Default for Plan {
    fn default() -> Plan {
        Plan { seed: 0, extent: Extent::Usual, part: (0, 1) }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Extent {
    /// As many as a fixed amount of work allows. All parts agree on the number.
    Usual,
    Runs(u64),
    /// No run is begun after this long, but for the first, and there are at most so many.
    Time(Duration, u64),
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Simulation {
    /// Its executions are the runs that were finished, and its one failure is that of `shrunk`.
    pub report: Report,
    pub broken_runs: u64,
    /// The last line that broken runs printed, and how many did. The commonest few come first.
    pub last_lines: Vec<(String, u64)>,
    /// The most accesses that one run made.
    pub most_accesses: u64,
    pub shrunk: Option<Shrunk>,
}

/// The first broken run, with as few reorderings as it still fails with.
#[derive(Clone, Debug)]
pub(crate) struct Shrunk {
    pub seed: u64,
    /// Its old values, overtaken stores and spurious events, before shrinking.
    pub had: usize,
    pub needed: Vec<Reordering>,
    /// Those that were left besides, and were too many to look at.
    pub unexamined: usize,
    /// The trace has only the events around the reorderings and the failure.
    pub is_excerpt: bool,
}

/// An access that takes effect before `overtaken`, a write that was made earlier, or else a spurious event.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Reordering {
    pub event: EventIndex,
    pub overtaken: Option<EventIndex>,
}

pub(crate) fn run(job: &Job, plan: &Plan) -> Simulation {
    run_task(Task::of(job), plan)
}

pub(crate) fn run_task(task: Task, plan: &Plan) -> Simulation {
    let started = Instant::now();
    let tally = match plan.extent {
        Extent::Runs(runs) => batch(task, plan, plan.part, |number| number < runs),
        Extent::Time(time, most) => batch(task, plan, plan.part, |number| {
            number < most && (number < plan.part.1 || started.elapsed() < time)
        }),
        Extent::Usual => {
            let [fewest, ..] = USUAL_RUNS;
            let first = batch(task, plan, (0, 1), |number| number < fewest);
            let fits = |&runs: &u64| first.work.saturating_mul(runs / 10) <= USUAL_WORK * (fewest / 10);
            match USUAL_RUNS.into_iter().rfind(fits).filter(|&runs| runs > fewest) {
                Some(runs) if !first.has_given_up => batch(task, plan, plan.part, |number| number < runs),
                _ => first,
            }
        }
    };
    let first_broken = tally.first_broken;
    let mut simulation = tally.finish();
    if let Some(number) = first_broken {
        let (trace, shrunk) = shrink::shrink(task, plan.seed.wrapping_add(number)).unzip();
        simulation.report.failures.extend(trace);
        simulation.shrunk = shrunk;
    }
    simulation
}

/// Makes the runs of `part` on all cores, for as long as they are `wanted`. It counts those of the plan's own part.
fn batch(task: Task, plan: &Plan, part: (u64, u64), wanted: impl Fn(u64) -> bool + Sync) -> Tally {
    let (taken, waste) = (AtomicU64::new(0), AtomicU64::new(0));
    let work = |_| {
        let (mut world, mut tally) = (None, Tally::default());
        loop {
            let number = taken.fetch_add(1, Ordering::Relaxed).saturating_mul(part.1).saturating_add(part.0);
            if !wanted(number) {
                return tally;
            }
            if waste.load(Ordering::Relaxed) >= MOST_WASTE {
                return Tally { has_given_up: true, ..tally };
            }
            let world = world.get_or_insert_with(|| task.world());
            let ran = Run::make(world, task, plan.seed.wrapping_add(number), Wanted::default());
            if let Ending::Cut(cut) = &ran.ending {
                let is_over = !matches!(cut, Cut::At { .. });
                waste.fetch_add(if is_over { MOST_WASTE } else { ran.work }, Ordering::Relaxed);
            }
            tally.work += ran.work;
            if number % plan.part.1 == plan.part.0 || matches!(ran.ending, Ending::Cut(_)) {
                tally.add(number, ran, world);
            }
        }
    };
    (0..rayon::current_num_threads()).into_par_iter().map(work).reduce(Tally::default, Tally::join)
}
