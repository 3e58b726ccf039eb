//! What all threads of all executions have in common: the code, the first contents of memory, and what has
//! been learnt about the program.

use std::ops::Range;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::action::{Action, By, Calls, Crash, Datum, Obstacle, Stop};
use super::code::{Code, Image};
use super::doubts::{Doubts, Hypothesis};
use super::layout::{self, GARBAGE, Region, ThreadId};
use super::private::{PAGE_BYTES, Page, Private};
use super::shapes::Shapes;
use super::sharing::{Birth, Cell, CellId, Sharing};
use super::value::Value;
use super::views::{View, Views};
use crate::base::arch::MemoryModel;
use crate::engines::explore::Options;
use crate::program::{Fault, Fence};
use crate::translate::asm::{self, Convention};

/// How many instructions a thread may run between two actions: at first, and at last. A thread that spins on
/// memory that is not yet known to be shared must soon let the others show that it is.
pub(super) const FIRST_STEPS: u64 = 1 << 15;
pub(super) const MOST_STEPS: u64 = 1 << 28;
const MOST_NOTES: usize = 1 << 16;
const MOST_OUTPUT: usize = 1 << 16;

const SLEEPS: &str = "a `wfe` may sleep until it gets an event. Read the location that it waits for with a \
                      load-exclusive, or follow the store with `dsb` and `sev`";

const SLEEPS_RESERVED: &str = "a `wrs.nto` may sleep until another thread writes to what it has reserved. Read the \
                               location that it waits for with `lr`, and test that value first, or use `wrs.sto`";

/// Addresses that mean more to a test than to the machine.
#[derive(Clone, Debug, Default)]
pub(crate) struct Marks {
    pub read_only: Vec<Range<u64>>,
    /// A store of 0 to one of these is that fault. It is no access, and orders nothing.
    pub checks: Vec<(u64, Fault)>,
    /// Each thread has its own copy of these, and a store there is no access.
    pub results: Range<u64>,
}

/// What a thread does besides its actions, for the story of a failure.
#[derive(Clone, Debug)]
pub(crate) enum Note {
    Fence(Fence, Calls),
    /// It had no reservation.
    FailedStoreExclusive(Calls),
    Allocated(Range<u64>, Calls),
    Freed(u64, Calls),
    /// It crashes for using this address, which it has freed, or which nothing has written.
    Dangling(u64),
}

/// What the last access that was asked for depends on.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Dependencies {
    pub address: View,
    pub data: View,
    pub control: View,
}

/// What a program has been seen to do. Until then, the accesses that only serve it are left out.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Uses {
    /// It has a `sev`.
    pub sends_events: bool,
    /// It asks which of its child processes have ended, and does not just wait for a certain one.
    pub polls_children: bool,
}

/// What a world has learnt, for another thread's world.
#[derive(Clone, Debug)]
pub(crate) struct Knowledge {
    sharing: Sharing,
    doubts: Doubts,
    steps: u64,
    outran: bool,
    uses: Uses,
    pub names: Vec<String>,
}

pub(crate) struct World<'a> {
    pub(super) code: Code<'a>,
    pub(super) convention: Convention,
    pub model: MemoryModel,
    /// Who an instruction's accesses are by. In a `Program` under a language's model, they are C's own.
    pub(super) instructions: By,
    pub options: &'a Options,
    pub(super) uses: Uses,
    pub(super) marks: Marks,
    pub views: Views,
    pub(super) sharing: Sharing,
    /// Only a simulation has them.
    pub(super) shapes: Option<Shapes>,
    pub(super) doubts: Doubts,
    /// Memory as it was when a second thread first could exist.
    base: FxHashMap<u64, Rc<Page>>,
    /// There is no second thread yet, so all memory is private.
    pub(super) solo: bool,
    /// Why the running thread has stopped. With none, it was a shadow that has handed over to others.
    pub(super) action: Option<Action>,
    pub(super) steps: u64,
    pub(super) outran: bool,
    /// How many instructions have been run.
    pub executed: u64,
    /// They are only taken while there is a list.
    pub notes: Option<Vec<Note>>,
    /// The blocks of the prologue.
    pub prologue_notes: Vec<Note>,
    pub dependencies: Dependencies,
    /// What was printed in a simulation, or while notes were taken, as they are in the prologue.
    pub output: Vec<u8>,
    /// The names that have been observed.
    pub names: Vec<String>,
}

impl<'a> World<'a> {
    pub(crate) fn new(
        image: &'a dyn Image,
        model: MemoryModel,
        marks: Marks,
        options: &'a Options,
    ) -> World<'a> {
        let mut world = World {
            code: Code::new(image, model.is_language()),
            convention: asm::convention(image.isa()),
            model,
            instructions: if model.is_language() && image.executable().is_none() {
                By::Library
            } else {
                By::Machine
            },
            options,
            uses: Uses::default(),
            marks,
            views: Views::default(),
            sharing: Sharing::default(),
            shapes: None,
            doubts: Doubts::default(),
            base: FxHashMap::default(),
            solo: true,
            action: None,
            steps: FIRST_STEPS,
            outran: false,
            executed: 0,
            notes: None,
            prologue_notes: Vec::new(),
            dependencies: Dependencies::default(),
            output: Vec::new(),
            names: Vec::new(),
        };
        world.add_thread();
        world
    }

    pub(crate) fn knowledge(&self) -> Knowledge {
        let World { steps, outran, uses, .. } = *self;
        let (sharing, doubts, names) = (self.sharing.clone(), self.doubts.clone(), self.names.clone());
        Knowledge { sharing, doubts, steps, outran, uses, names }
    }

    /// Takes that in place of what it knows.
    pub(crate) fn adopt(&mut self, knowledge: Knowledge) {
        Knowledge {
            sharing: self.sharing,
            doubts: self.doubts,
            steps: self.steps,
            outran: self.outran,
            uses: self.uses,
            names: self.names,
        } = knowledge;
    }

    /// One that nobody creates.
    pub(crate) fn add_thread(&mut self) -> Option<ThreadId> {
        self.sharing.thread(None, false)
    }

    pub(crate) fn births(&self) -> &[Birth] {
        &self.sharing.births
    }

    pub(crate) fn cells(&self) -> &[Cell] {
        &self.sharing.cells
    }

    /// Gives these bytes cells of their own, from the next round on.
    pub(crate) fn share(&mut self, address: u64, bytes: u64) {
        self.sharing.share(address, bytes);
    }

    pub(crate) fn refute(&mut self, hypothesis: Hypothesis) {
        self.doubts.refute(hypothesis);
    }

    /// Whether what this round has taken for granted is wrong. Nothing that it finds from now on counts.
    pub(crate) fn has_learnt(&self) -> bool {
        self.sharing.learnt || self.doubts.learnt || self.outran
    }

    /// Starts a round with all that has been learnt.
    pub(crate) fn settle(&mut self) {
        if self.outran && !self.sharing.learnt && !self.doubts.learnt {
            self.steps = (self.steps * 32).min(MOST_STEPS);
        }
        self.outran = false;
        self.sharing.settle();
        self.doubts.settle();
    }

    /// Goes back to before the program's first instruction.
    pub(crate) fn begin(&mut self) {
        self.base.clear();
        self.output.clear();
        self.notes = Some(Vec::new());
        self.solo = true;
    }

    pub(super) fn freeze(&mut self, memory: Private) {
        self.base.extend(memory.pages().map(|(address, page)| (address / PAGE_BYTES, Rc::clone(page))));
        self.solo = false;
        self.prologue_notes = self.notes.take().unwrap_or_default();
    }

    /// The bytes at `address` before any event.
    pub(crate) fn initial(&mut self, address: u64, bytes: u64) -> Datum {
        let page = Rc::clone(self.original(address));
        let (value, life) = page.load(&mut self.views, 0, address, bytes as usize);
        Datum { bits: value.bits, life }
    }

    /// The same for a word, where no page need be kept for another time.
    pub(crate) fn first_word(&self, address: u64) -> u64 {
        match self.base.get(&(address / PAGE_BYTES)) {
            Some(page) => page.word(address),
            None => {
                untouched(self.code.image, &self.sharing, address / PAGE_BYTES * PAGE_BYTES).word(address)
            }
        }
    }

    /// The cells that make up these bytes.
    pub(crate) fn cells_among(&self, addresses: Range<u64>) -> Range<CellId> {
        if self.is_simulated() { 0..0 } else { self.sharing.cells_among(addresses) }
    }

    /// The page at `address`, to a thread that has not written to it.
    #[inline]
    pub(super) fn original(&mut self, address: u64) -> &Rc<Page> {
        let fresh = || Rc::new(untouched(self.code.image, &self.sharing, address / PAGE_BYTES * PAGE_BYTES));
        self.base.entry(address / PAGE_BYTES).or_insert_with(fresh)
    }

    /// The bits, which something depends on.
    #[inline]
    pub(super) fn known(&mut self, value: Value) -> u64 {
        if let Some(hypothesis) = value.doubt.cause {
            self.refute(hypothesis);
        }
        value.bits
    }

    /// What is in doubt of a value is cut away, and its dependencies are passed on. Those it might not have had.
    #[inline]
    pub(super) fn mask_doubt(&mut self, value: Value) {
        if value.doubt.cause.is_some() && self.model.has_dependencies() && value.view != View::EMPTY {
            self.known(value);
        }
    }

    /// Why the instruction at `address` may keep its thread waiting for ever.
    pub(crate) fn stall(&self, address: u64) -> Option<String> {
        let executable = self.code.image.executable()?;
        match executable.signal(address) {
            Some(asm::Signal::WaitWhileReserved) => Some(SLEEPS_RESERVED.to_owned()),
            Some(_) => Some(SLEEPS.to_owned()),
            None => executable.unpromised(address),
        }
    }

    pub(super) fn stop(&mut self, action: Action) -> Stop {
        self.action = Some(action);
        Stop::Action
    }

    #[cold]
    pub(super) fn crash(&mut self, crash: Crash) -> Stop {
        self.stop(Action::Crash(Box::new(crash)))
    }

    /// The crash for having read an address that nothing has written.
    #[cold]
    pub(super) fn unwritten(&mut self, address: u64) -> Stop {
        self.note(|_| Note::Dangling(address));
        self.crash(Crash::Unwritten)
    }

    #[cold]
    pub(super) fn obstacle(&mut self, obstacle: Obstacle) -> Stop {
        self.stop(Action::Obstacle(Box::new(obstacle)))
    }

    pub(super) fn note(&mut self, note: impl FnOnce(&Code) -> Note) {
        if let Some(notes) = self.notes.as_mut().filter(|notes| notes.len() < MOST_NOTES) {
            notes.push(note(&self.code));
        }
    }

    pub(super) fn print(&mut self, text: &[u8]) {
        if self.notes.is_some() || self.is_simulated() {
            self.output.extend_from_slice(text);
            if self.output.len() > 2 * MOST_OUTPUT {
                self.output.drain(..self.output.len() - MOST_OUTPUT);
            }
        }
    }
}

/// The page at `start`, as the loader or the allocator leaves it.
fn untouched(image: &dyn Image, sharing: &Sharing, start: u64) -> Page {
    let mut bytes = [0; PAGE_BYTES as usize];
    let mut copy = |from: u64, contents: &[u8]| {
        let contents = contents.iter().skip(start.saturating_sub(from) as usize);
        bytes
            .iter_mut()
            .skip(from.saturating_sub(start) as usize)
            .zip(contents)
            .for_each(|(to, it)| *to = *it);
    };
    match layout::region(start) {
        Region::Executable => image.segments().iter().for_each(|it| copy(it.addresses.start, &it.bytes)),
        Region::Local(thread) => {
            if let Some(local) = image.executable().map(|executable| &executable.thread_local) {
                copy(layout::thread_pointer(thread).wrapping_add_signed(local.offset), &local.image);
            }
        }
        Region::Heap if sharing.block(start).is_some_and(|(_, block)| block.request.zeroed) => {}
        Region::Heap | Region::Stack(_) => return Page::new([GARBAGE; PAGE_BYTES as usize], u64::MAX),
        Region::Zeros | Region::Guard | Region::Nothing => {}
    }
    Page::new(bytes, 0)
}
