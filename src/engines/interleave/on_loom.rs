//! The `loom` engine.
//!
//! No panic leaves a loom thread: a race is caught where it is raised, and every other failure only
//! ends its thread. So one search sees every kind of failure, and every outcome that loom can.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use loom::cell::UnsafeCell;
use loom::sync::atomic::AtomicU64;

use super::atomics::{carry_out, ordering, spare_bits};
use super::confirm::confirm;
use super::machine::{Access, Code, Kind};
use super::sighting::Sighting;
use super::tally::{Symptom, Tally};
use super::world::{MAX_STEPS, Runtime, World, lock, run_thread};
use super::{Cut, Search, Unsuited, quiet};
use crate::engines::checked::explore;
use crate::engines::explore::{Exploration, Options};
use crate::program::{Address, Observable, Op, Order, Program};

/// The work that one search may do, in accesses: about 1,000 executions of a small test.
const BUDGET: u64 = 40_000;
/// In words. loom's default is too tight for unwinding and signal handlers.
const STACK_SIZE: usize = 0x4000;
/// How often a waiting thread yields before it gives up. Two that yield to each other without a bound
/// never finish under loom.
const PATIENCE: usize = 2;
/// How many executions with each symptom are kept for the reference to look at.
const SIGHTINGS: usize = 4;

/// Runs `program` on loom. `rc11` is its exploration under RC11, if the caller has it: every kind
/// of failure, and at least the forbidden outcomes.
pub(crate) fn loom(
    program: &Program,
    options: &Options,
    rc11: Option<&Exploration>,
) -> Result<Search, Unsuited> {
    check_threads(program)?;
    let code = Arc::new(Code::new(program, options.unroll)?);
    let state =
        Arc::new(Mutex::new(State { tally: Tally::new(options), symptoms: BTreeMap::new(), stopped: false }));
    let result = quiet::catch(|| {
        let (state, uses) = (Arc::clone(&state), uses(program));
        builder().check(move || execute(&code, &uses, &state));
    });
    let mut state = lock(&state);
    if let (Err(message), false) = (result, state.stopped) {
        state.tally.cut_short = Some(Cut::Crashed(message));
    }
    let (mut search, symptoms) = (state.tally.search(), std::mem::take(&mut state.symptoms));
    let model = options.c_model.model();
    match rc11 {
        _ if symptoms.is_empty() => {}
        Some(rc11) => confirm(program, symptoms, rc11, model, &mut search),
        None => {
            let options = Options { first_failure: false, ..*options };
            confirm(program, symptoms, &explore(program, model, &options), model, &mut search);
        }
    }
    Ok(search)
}

pub(super) fn check_threads(program: &Program) -> Result<(), Unsuited> {
    let (most, threads) = (loom::MAX_THREADS - 1, program.threads.len());
    if threads > most { Err(Unsuited::Threads { engine: "loom", most, threads }) } else { Ok(()) }
}

struct State {
    tally: Tally,
    symptoms: BTreeMap<Symptom, Vec<Sighting>>,
    stopped: bool,
}

/// A builder that takes nothing from loom's environment variables.
fn builder() -> loom::model::Builder {
    let mut builder = loom::model::Builder::new();
    builder.max_branches = (2 + PATIENCE) * MAX_STEPS + 1_000;
    builder.max_permutations = None;
    builder.max_duration = None;
    builder.preemption_bound = None;
    builder.checkpoint_file = None;
    builder.checkpoint_interval = usize::MAX;
    builder.location = false;
    builder.log = false;
    builder
}

/// How a program accesses a location.
#[derive(Clone, Copy, Default)]
pub(super) struct Use {
    pub plain: bool,
    pub atomic: bool,
}

pub(super) fn uses(program: &Program) -> Vec<Use> {
    let mut uses = vec![Use::default(); program.locations.len()];
    for instruction in program.threads.iter().flat_map(|thread| &thread.code) {
        if let Op::Load { address, order, .. }
        | Op::Store { address, order, .. }
        | Op::Rmw { address, order, .. }
        | Op::Cas { address, order, .. } = instruction.op
            && let Address::Element { location, .. } = address
        {
            let used = &mut uses[location.index()];
            *(if order == Order::Plain { &mut used.plain } else { &mut used.atomic }) = true;
        }
    }
    uses
}

struct Slot {
    atomic: Option<AtomicU64>,
    /// Watches for races. A plain store writes it, and any other access reads it.
    cell: Mutex<Option<UnsafeCell<()>>>,
}

struct Memory {
    slots: Vec<Slot>,
    world: Mutex<World>,
}

fn execute(code: &Arc<Code>, uses: &[Use], state: &Mutex<State>) {
    if lock(state).tally.must_stop(BUDGET) {
        lock(state).stopped = true;
        // The only way out of loom's loop that says whether it had more to do.
        std::panic::resume_unwind(Box::new(()));
    }
    let locations = code.program.locations.iter().zip(uses);
    let slots = locations.flat_map(|(location, used)| {
        location.initial.iter().map(|&value| Slot {
            atomic: used.atomic.then(|| AtomicU64::new(value << spare_bits(location.width))),
            cell: Mutex::new(used.plain.then(|| UnsafeCell::new(()))),
        })
    });
    let memory = Arc::new(Memory { slots: slots.collect(), world: Mutex::new(World::new(code)) });
    // Each thread wakes this one as it ends. Unlike a join, that is no choice for loom to explore.
    for thread in 0..code.program.threads.len() {
        let (memory, main) = (Arc::clone(&memory), loom::thread::current());
        let body = move || {
            run_thread(&memory.world, thread, &*memory);
            drop(memory);
            main.unpark();
        };
        drop(loom::thread::Builder::new().stack_size(STACK_SIZE).spawn(body));
    }
    while Arc::strong_count(&memory) > 1 {
        loom::thread::park();
    }
    memory.read_final_values(code);
    let mut state = lock(state);
    let world = lock(&memory.world);
    for symptom in state.tally.add(&world) {
        let sightings = state.symptoms.entry(symptom.clone()).or_default();
        if sightings.len() < SIGHTINGS {
            sightings.extend(Sighting::of(&world, &symptom));
        }
    }
}

impl Memory {
    /// Asks loom for the observed values that may differ from the last write carried out.
    fn read_final_values(&self, code: &Code) {
        let mut world = lock(&self.world);
        if !world.is_finished() {
            return;
        }
        let observed = code.program.observed.iter().filter_map(|observed| match observed.what {
            Observable::Memory { location, index } | Observable::Changed { location, index } => {
                Some((code.slot(location, index), code.program.locations[location.index()].width))
            }
            Observable::Register { .. } => None,
        });
        for (slot, width) in observed {
            let writes =
                || world.steps.iter().filter(|step| step.slot == Some(slot) && step.written.is_some());
            let unordered = writes().any(|a| a.read.is_none() && writes().any(|b| b.thread != a.thread));
            if let (true, Some(atomic)) = (unordered, &self.slots[slot].atomic) {
                world.memory[slot] = atomic.load(Ordering::Relaxed) >> spare_bits(width);
            }
        }
    }

    fn watch_for_race(&self, access: &Access) {
        let mut guard = lock(&self.slots[access.slot].cell);
        let Some(cell) = &*guard else { return };
        let writes = access.order == Order::Plain && !matches!(access.kind, Kind::Load);
        if quiet::catch(|| if writes { cell.with_mut(|_| ()) } else { cell.with(|_| ()) }).is_err() {
            // The panic leaves the cell unusable.
            *guard = None;
            lock(&self.world).races.push(access.slot);
        }
    }
}

impl Runtime for Memory {
    fn access(&self, access: &Access) -> Option<u64> {
        // An access comes after what it acquires, and before what it releases.
        let acquires = access.order.acquires() && !matches!(access.kind, Kind::Store(_));
        if !acquires {
            self.watch_for_race(access);
        }
        let read =
            self.slots[access.slot].atomic.as_ref().and_then(|atomic| carry_out!(atomic, access, ordering));
        if acquires {
            self.watch_for_race(access);
        }
        read
    }

    fn fence(&self, order: Order) {
        if order.acquires() || order.releases() {
            loom::sync::atomic::fence(ordering(order));
        }
    }

    fn pause(&self, tries: usize) -> bool {
        if tries < PATIENCE {
            loom::thread::yield_now();
        }
        tries < PATIENCE
    }
}
