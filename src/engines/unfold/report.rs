//! What a search of machine code finds.

use std::ops::Range;

use crate::engines::cpu::{Calls, Crash, Form, Obstacle};
use crate::engines::explore;
use crate::program::{Chance, Fence, Order, Width};
use crate::translate::executable::Frame;

#[derive(Clone, Debug, Default)]
pub(crate) struct Report {
    /// The consistent executions seen, failing ones included.
    pub executions: u64,
    /// The branches of the search that led to no execution.
    pub dead_branches: u64,
    /// For `main`, the names given to `litmus_observe`, sorted. A name that an execution leaves out has the value 0.
    pub observed: Vec<String>,
    /// Sorted by their values.
    pub outcomes: Vec<explore::Outcome>,
    pub outcomes_cut: bool,
    /// One for each kind. With `Options::first_failure`, the search ends at the first.
    pub failures: Vec<Trace>,
    /// Why some executions were not seen. Without it, the search was complete.
    pub cut_short: Option<Cut>,
}

#[derive(Clone, Debug)]
pub(crate) enum Cut {
    Interrupted,
    Timeout,
    /// Every execution breaks an assumption.
    NoExecution,
    /// An execution gets to `calls`, and cannot be followed from there.
    At {
        calls: Calls,
        obstacle: Obstacle,
    },
}

/// An execution that fails.
#[derive(Clone, Debug)]
pub(crate) struct Trace {
    /// The first is `main`, unless the job started with `Start::Threads`. Only threads that exist in this execution.
    pub threads: Vec<Strand>,
    /// By thread, and in program order within each. Only shared memory has events.
    pub events: Vec<Event>,
    pub failure: Failure,
    /// The live and freed heap blocks and mappings.
    pub blocks: Vec<Block>,
    /// What the program printed.
    pub output: String,
    /// A thread that did not do the same when it was run again from its start, with the same answers.
    pub strays: Option<usize>,
}

#[derive(Clone, Debug)]
pub(crate) struct Strand {
    pub function: u64,
    pub is_process: bool,
    pub stack: Range<u64>,
    pub thread_local: Range<u64>,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    pub addresses: Range<u64>,
    /// By which thread, and where.
    pub allocated: (usize, Calls),
    pub freed: Option<(usize, Calls)>,
}

#[derive(Clone, Debug)]
pub(crate) struct Event {
    pub thread: usize,
    pub calls: Calls,
    pub frames: Vec<Frame>,
    /// How many calls its thread has made. The events of one call of the C library have the same.
    pub calls_made: u64,
    /// The modelled function of the C library that made it, such as `pthread_mutex_lock` or `__tsan_atomic32_load`.
    pub library: Option<String>,
    pub action: Action,
    /// The earlier events of its thread that its address, its data and the branches before it depend on.
    pub address_from: Vec<usize>,
    pub data_from: Vec<usize>,
    pub control_from: Vec<usize>,
}

#[derive(Clone, Debug)]
pub(crate) enum Action {
    /// `from` is the write that it saw, or none for the initial value.
    Read {
        access: Access,
        from: Option<usize>,
    },
    /// `position` is its place among the cell's writes in coherence order, from 1.
    Write {
        access: Access,
        position: usize,
    },
    Fence(Fence),
    FailedStoreExclusive,
    Spurious {
        chance: Chance,
        happens: bool,
    },
    /// Everything before it is before all of that thread.
    Spawn {
        thread: usize,
    },
    /// All of that thread is before everything after it.
    Join {
        thread: usize,
    },
}

/// One cell's piece of an access. Cells never overlap.
#[derive(Clone, Debug)]
pub(crate) struct Access {
    pub address: u64,
    pub width: Width,
    pub value: u64,
    /// The value is none: the write is a `free` or the end of a stack, or the read saw that.
    pub freed: bool,
    pub order: Order,
    pub form: Form,
    /// It is a further piece of the same access as the event before it.
    pub continues: bool,
}

#[derive(Clone, Debug)]
pub(crate) enum Failure {
    /// A thread fails by itself. `event` is the access at fault, if that is one, and `address` what it used.
    Crash {
        thread: usize,
        calls: Calls,
        crash: Crash,
        event: Option<usize>,
        address: Option<u64>,
    },
    Race {
        first: usize,
        second: usize,
    },
    /// Every unfinished thread waits for ever.
    Hang {
        waiting: Vec<Waiter>,
    },
    Forbidden {
        outcome: Vec<u64>,
    },
}

#[derive(Clone, Debug)]
pub(crate) struct Waiter {
    pub thread: usize,
    pub calls: Calls,
    pub library: Option<String>,
    /// How many of the thread's last events belong to the turn that repeats. The turn's last read is not among them.
    pub turn_events: usize,
    pub awaited: Awaited,
    /// It waits only because the architecture promises no progress: a sentence that names the instruction.
    pub stall: Option<String>,
}

#[derive(Clone, Debug)]
pub(crate) enum Awaited {
    /// The end of this thread.
    Thread(usize),
    /// A change to one of the cells that it reads, each given with its last value. A loop may read none.
    Cells(Vec<Access>),
}
