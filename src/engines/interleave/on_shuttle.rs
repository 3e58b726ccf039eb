//! The `shuttle` engine: every interleaving if the budget allows, and a sample of the rest if not.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, Mutex};

use shuttle::sync::atomic::AtomicU64;
use shuttle::{Config, FailurePersistence, MaxSteps, Runner};

use super::atomics::{carry_out, spare_bits};
use super::machine::{Access, Code};
use super::schedule::{Steering, Strategy};
use super::tally::Tally;
use super::world::{Runtime, World, lock, run_thread};
use super::{Cut, Found, Search, Token, Unsuited, quiet, trace};
use crate::engines::explore::Options;
use crate::program::{Order, Program};

/// A token names a thread in one byte.
const MAX_THREADS: usize = 256;
const STACK_BYTES: usize = 128 * 1024;

pub(crate) fn shuttle(program: &Program, options: &Options) -> Result<Search, Unsuited> {
    Ok(run(program, options, Strategy::depth_first())?.0)
}

/// One interleaving, run again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Replay {
    /// A line for each access.
    pub steps: Vec<String>,
    pub search: Search,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ReplayError {
    #[error(transparent)]
    Unsuited(#[from] Unsuited),
    #[error(
        "the token is not a schedule of this test: give the test and the backend that it was printed for"
    )]
    Mismatch,
}

pub(crate) fn replay(program: &Program, token: &Token) -> Result<Replay, ReplayError> {
    // A schedule may have been found under any bound, and may end where that bound stopped a thread.
    let options = Options { unroll: u32::MAX, ..Options::default() };
    let (search, world) = run(program, &options, Strategy::Replay(token.clone()))?;
    let world = lock(&world);
    let accesses = world.steps.iter().filter(|step| step.slot.is_some());
    let followed = accesses.map(|step| step.thread).eq(token.0.iter().map(|&t| usize::from(t)));
    if !followed || (world.abandoned && search.failures.is_empty()) {
        return Err(ReplayError::Mismatch);
    }
    let steps = world.steps.iter().filter_map(|step| step.describe(&world.code)).collect();
    Ok(Replay { steps, search })
}

/// Returns the last execution too.
fn run(
    program: &Program,
    options: &Options,
    strategy: Strategy,
) -> Result<(Search, Arc<Mutex<World>>), Unsuited> {
    let threads = program.threads.len();
    if threads > MAX_THREADS {
        return Err(Unsuited::Threads { engine: "shuttle", most: MAX_THREADS, threads });
    }
    let code = Arc::new(Code::new(program, options.unroll)?);
    let world = Arc::new(Mutex::new(World::new(&code)));
    let findings = Arc::new(Mutex::new(Findings { tally: Tally::new(options), failures: Vec::new() }));
    let steering = Steering::new(strategy, Arc::clone(&world), Arc::clone(&findings));
    let shared = Arc::clone(&world);
    let result = quiet::catch(|| Runner::new(steering, config()).run(move || execute(&code, &shared)));
    let mut findings = lock(&findings);
    if let Err(message) = result {
        findings.tally.cut_short = Some(Cut::Crashed(message));
    }
    let mut failures = std::mem::take(&mut findings.failures);
    failures.sort_by_key(|found| found.witness.execution.events.len());
    Ok((Search { failures, ..findings.tally.search() }, world))
}

fn config() -> Config {
    let mut config = Config::new();
    config.stack_size = STACK_BYTES;
    config.failure_persistence = FailurePersistence::None;
    config.max_steps = MaxSteps::None;
    config.silence_warnings = true;
    config
}

fn execute(code: &Code, world: &Arc<Mutex<World>>) {
    let locations = code.program.locations.iter();
    let values = locations
        .flat_map(|location| location.initial.iter().map(|value| value << spare_bits(location.width)));
    let slots = values.map(AtomicU64::new).collect();
    let memory = Arc::new(Memory { slots, world: Arc::clone(world) });
    for thread in 0..code.program.threads.len() {
        let memory = Arc::clone(&memory);
        shuttle::thread::spawn(move || run_thread(&memory.world, thread, &*memory));
    }
}

struct Memory {
    slots: Vec<AtomicU64>,
    world: Arc<Mutex<World>>,
}

impl Runtime for Memory {
    fn access(&self, access: &Access) -> Option<u64> {
        carry_out!(&self.slots[access.slot], access, |_| SeqCst)
    }

    fn fence(&self, _order: Order) {}

    fn pause(&self, _tries: usize) -> bool {
        shuttle::thread::yield_now();
        true
    }
}

pub(super) struct Findings {
    pub tally: Tally,
    /// The shortest of each kind.
    failures: Vec<Found>,
}

impl Findings {
    pub(super) fn add(&mut self, world: &World, schedule: &Token) {
        for symptom in self.tally.add(world) {
            let known = self.failures.iter().position(|found| symptom.is_kind_of(&found.witness.failure));
            let length = |found: &Found| found.token.as_ref().map_or(0, |token| token.0.len());
            if known.is_some_and(|index| length(&self.failures[index]) <= schedule.0.len()) {
                continue;
            }
            let Some(witness) = trace::witness(world, symptom) else { continue };
            if let Some(index) = known {
                self.failures.remove(index);
            }
            self.failures.push(Found { witness, token: Some(schedule.clone()) });
        }
    }
}
