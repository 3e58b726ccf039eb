//! One execution: its threads, the latest value of each slot, and what has happened so far.
//!
//! Threads are coroutines of one system thread. None holds the lock on the world while it calls its
//! runtime, which may switch to another.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::machine::{Access, Code, Kind, Machine, Next, Seen};
use super::trace::Step;
use crate::engines::explore::Limit;
use crate::program::{Fault, Observable, Order};

/// The most accesses, fences and waits in one execution.
pub(super) const MAX_STEPS: usize = 2_000;

/// The threads and atomics of loom or of shuttle.
pub(super) trait Runtime {
    /// Carries out the access, and returns what it read. None means that the slot's latest value will do.
    fn access(&self, access: &Access) -> Option<u64>;
    fn fence(&self, order: Order);
    /// Lets other threads run while this one waits. False gives up the wait, after `tries` calls.
    fn pause(&self, tries: usize) -> bool;
}

#[derive(Clone, Debug)]
pub(super) enum Status {
    Running,
    /// About to access memory, when the runtime lets it.
    Ready,
    /// Its last turn changed nothing, and so will the next while memory holds these values.
    Waiting(Vec<Seen>),
    Done,
    /// It failed after this many steps of the execution.
    Faulted(Fault, usize),
    Limited(Limit),
    /// It stopped early, since another execution covers the rest of this one.
    Redundant,
}

pub(super) struct World {
    pub code: Arc<Code>,
    pub machines: Vec<Machine>,
    pub status: Vec<Status>,
    pub memory: Vec<u64>,
    pub steps: Vec<Step>,
    /// The slots on which the runtime saw a data race.
    pub races: Vec<usize>,
    /// Every thread is to stop at its next step.
    pub abandoned: bool,
    waits: usize,
}

pub(super) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl World {
    pub(super) fn new(code: &Arc<Code>) -> World {
        let threads = code.program.threads.len();
        World {
            code: Arc::clone(code),
            machines: (0..threads).map(|thread| Machine::new(code, thread)).collect(),
            status: vec![Status::Running; threads],
            memory: code.initial.clone(),
            steps: Vec::new(),
            races: Vec::new(),
            abandoned: false,
            waits: 0,
        }
    }

    /// Whether the thread waits, and nothing that it waits on has changed.
    pub(super) fn is_blocked(&self, thread: usize) -> bool {
        matches!(&self.status[thread], Status::Waiting(seen) if seen.iter().all(|s| self.memory[s.slot] == s.value))
    }

    /// Whether no thread can take another step.
    pub(super) fn is_over(&self) -> bool {
        self.abandoned
            || self.status.iter().enumerate().all(|(thread, status)| match status {
                Status::Running | Status::Ready => false,
                Status::Waiting(_) => self.is_blocked(thread),
                _ => true,
            })
    }

    pub(super) fn is_finished(&self) -> bool {
        !self.abandoned && self.status.iter().all(|status| matches!(status, Status::Done))
    }

    /// The threads that wait for ever, if all the others are done.
    pub(super) fn hung(&self) -> Option<Vec<usize>> {
        let unfinished =
            (0..self.status.len()).filter(|&thread| !matches!(self.status[thread], Status::Done));
        let unfinished: Vec<usize> = unfinished.collect();
        let hung =
            !self.abandoned && !unfinished.is_empty() && unfinished.iter().all(|&t| self.is_blocked(t));
        hung.then_some(unfinished)
    }

    pub(super) fn outcome(&self) -> Vec<u64> {
        let observed = self.code.program.observed.iter();
        observed
            .map(|observed| match observed.what {
                Observable::Register { thread, reg } => self.machines[thread].registers[reg.index()],
                Observable::Memory { location, index } => self.memory[self.code.slot(location, index)],
                Observable::Changed { location, index } => {
                    let slot = self.code.slot(location, index);
                    u64::from(self.memory[slot] != self.code.initial[slot])
                }
            })
            .collect()
    }

    /// A hash of all that decides the future of an interleaving.
    pub(super) fn fingerprint(&self) -> u64 {
        let mut hasher = DefaultHasher::new();
        (&self.memory, &self.machines).hash(&mut hasher);
        for status in &self.status {
            std::mem::discriminant(status).hash(&mut hasher);
            if let Status::Waiting(seen) = status {
                seen.hash(&mut hasher);
            }
        }
        hasher.finish()
    }

    fn complete(&mut self, thread: usize, access: &Access, read: Option<u64>) -> Option<Next> {
        let latest = self.memory[access.slot];
        let value = read.unwrap_or(latest);
        let written = access.written(value);
        self.memory[access.slot] = written.unwrap_or(latest);
        let machine = &mut self.machines[thread];
        let read = (!matches!(access.kind, Kind::Store(_))).then_some(value);
        self.steps.push(Step { thread, pc: machine.pc, slot: Some(access.slot), read, written });
        let changed = written.is_some_and(|new| new != value);
        machine.complete(access, Seen { slot: access.slot, value, stale: value != latest }, changed);
        machine.step(&self.code)
    }

    /// What the thread does next, unless the execution has gone on for too long.
    fn next(&mut self, thread: usize, pending: Option<Next>) -> Next {
        let next = pending.unwrap_or_else(|| self.machines[thread].advance(&self.code));
        match next {
            Next::Access(_) | Next::Fence { .. } if self.steps.len() + self.waits >= MAX_STEPS => {
                Next::Limit(Limit::Events(MAX_STEPS))
            }
            next => next,
        }
    }
}

/// Runs one thread of the program until it ends, fails or can go no further.
pub(super) fn run_thread(shared: &Mutex<World>, thread: usize, runtime: &impl Runtime) {
    let mut pending = None;
    let mut world = lock(shared);
    while !world.abandoned {
        world.status[thread] = match world.next(thread, pending.take()) {
            Next::Access(access) => {
                world.status[thread] = Status::Ready;
                drop(world);
                let read = runtime.access(&access);
                world = lock(shared);
                if world.abandoned {
                    return;
                }
                pending = world.complete(thread, &access, read);
                Status::Running
            }
            Next::Fence { pc, order } => {
                runtime.fence(order);
                let World { steps, machines, code, .. } = &mut *world;
                steps.push(Step { thread, pc, slot: None, read: None, written: None });
                pending = machines[thread].step(code);
                Status::Running
            }
            // The same turn with the latest values is another execution.
            Next::Wait(seen) if seen.iter().any(|seen| seen.stale) => Status::Redundant,
            Next::Wait(seen) => {
                world.status[thread] = Status::Waiting(seen);
                world.waits += 1;
                drop(world);
                if !wait(shared, thread, runtime) {
                    return;
                }
                world = lock(shared);
                Status::Running
            }
            Next::Done => Status::Done,
            Next::Fault(fault) => Status::Faulted(fault, world.steps.len()),
            Next::Limit(limit) => Status::Limited(limit),
        };
        if !matches!(world.status[thread], Status::Running) {
            return;
        }
    }
}

/// Returns whether the thread has a reason to take another turn.
fn wait(shared: &Mutex<World>, thread: usize, runtime: &impl Runtime) -> bool {
    let mut tries = 0;
    loop {
        let world = lock(shared);
        if !world.is_blocked(thread) {
            return true;
        }
        let over = world.is_over();
        drop(world);
        if over || !runtime.pause(tries) {
            return false;
        }
        tries += 1;
    }
}
