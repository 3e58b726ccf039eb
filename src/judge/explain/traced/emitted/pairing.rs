//! Pairs each operation of a thread's source with the events that the compiled code made for it.
//!
//! The source's standard mapping is run on the values that the compiled code read. Lines are no help, since an
//! optimiser drops and merges them. The pairing stops where the two go different ways.

use itertools::Itertools;

use crate::engines::reference::Stepper;
use crate::judge::explain::edit::Site;
use crate::judge::explain::story::Story;
use crate::program::execution::{Cell, EventIndex};
use crate::program::{Op, Program};

/// How many operations of one thread are paired.
const MOST_PAIRS: usize = 256;

/// One access or fence of the standard mapping, as it ran.
pub(super) struct Pair {
    pub thread: usize,
    pub pc: usize,
    /// What the source has there. None for a fence.
    pub source: Option<Op>,
    pub cell: Option<Cell>,
    pub read: Option<EventIndex>,
    pub write: Option<EventIndex>,
}

impl Pair {
    pub(super) fn first(&self) -> Option<EventIndex> {
        self.read.or(self.write)
    }

    pub(super) fn last(&self) -> Option<EventIndex> {
        self.write.or(self.read)
    }
}

type Halves = (Option<EventIndex>, Option<EventIndex>);

/// The pairs in the order of the source, and whether they reach the end of the thread.
pub(super) fn pairs(story: &Story, c11: &Program, standard: &Program, thread: usize) -> (Vec<Pair>, bool) {
    let own = (0..story.events.len()).filter(|&it| story.events[it].thread == thread);
    let mut pairing = Pairing { story, stepper: Stepper::new(standard), thread, free: own.collect() };
    let mut pairs = Vec::new();
    while let Some(pc) = pairing.stepper.pc(thread) {
        let (op, blank) = (
            standard.threads[thread].code[pc].op,
            Pair { thread, pc, source: None, cell: None, read: None, write: None },
        );
        if op.access().is_some() {
            let source = Site::at(standard, thread, pc).instruction(c11).map(|it| it.op);
            let Some((cell, (read, write))) = source.and_then(|source| pairing.take(source, op)) else {
                return (pairs, false);
            };
            pairs.push(Pair { source, cell: Some(cell), read, write, ..blank });
        } else if matches!(op, Op::Fence(_)) {
            pairs.push(blank);
        }
        if pairs.len() >= MOST_PAIRS || !pairing.stepper.execute(thread) {
            return (pairs, false);
        }
    }
    (pairs, true)
}

struct Pairing<'a> {
    story: &'a Story<'a>,
    stepper: Stepper<'a>,
    thread: usize,
    /// The thread's events that no operation has taken.
    free: Vec<EventIndex>,
}

impl Pairing<'_> {
    /// Takes the events of the next access, and gives the source the value that they read.
    fn take(&mut self, source: Op, standard: Op) -> Option<(Cell, Halves)> {
        let (story, cell) = (self.story, self.stepper.target(self.thread)?);
        let is_cut = |it: Cell| it.location == cell.location && it.width != cell.width;
        if self.free.iter().any(|&it| story.cell(it).is_some_and(is_cut)) {
            return None;
        }
        let events = self.free.iter().copied().filter(|&it| story.cell(it) == Some(cell)).collect_vec();
        let get = |operand| cell.width.cut(self.stepper.get(self.thread, operand));
        let (read, write) = match (source, standard) {
            (Op::Load { .. }, _) => (events.first().copied().filter(|&it| !story.is_write(it)), None),
            (Op::Store { .. }, Op::Store { src, .. } | Op::Rmw { operand: src, .. }) => {
                let first = events.iter().copied().find(|&it| story.is_write(it));
                (None, first.filter(|&it| story.value(it) == Some(get(src))))
            }
            (Op::Rmw { .. }, Op::Rmw { op, operand, .. }) => {
                self.update(cell, &events, |old| op.apply(old, get(operand), cell.width))?
            }
            (Op::Cas { .. }, Op::Cas { expected, .. }) => self.comparison(&events, get(expected))?,
            _ => return None,
        };
        let last = write.or(read);
        self.free.retain(|&it| story.cell(it) != Some(cell) || Some(it) > last);
        if let Some(value) = read.and_then(|it| story.value(it)) {
            self.stepper.store(cell, value);
        }
        Some((cell, (read, write)))
    }

    /// The turns of a loop that write nothing are passed over.
    fn update(&self, cell: Cell, events: &[EventIndex], apply: impl Fn(u64) -> u64) -> Option<Halves> {
        let story = self.story;
        let reads = events.iter().copied().take_while(|&it| !story.is_write(it)).collect_vec();
        let old = reads.last().and_then(|&it| story.value(it)).unwrap_or_else(|| self.stepper.load(cell));
        let changes_nothing = [0, u64::MAX].into_iter().all(|it| apply(it) == cell.width.cut(it));
        match events.get(reads.len()) {
            Some(&write) if story.value(write) == Some(apply(old)) => {
                Some((reads.last().copied(), Some(write)))
            }
            _ if changes_nothing => Some((reads.first().copied(), None)),
            _ => None,
        }
    }

    /// It ends at a read of another value than the expected one, or else at its write.
    fn comparison(&self, events: &[EventIndex], expected: u64) -> Option<Halves> {
        let story = self.story;
        events.iter().enumerate().take_while(|(_, it)| !story.is_write(**it)).find_map(|(index, &read)| {
            let write = events.get(index + 1).copied().filter(|&it| story.is_write(it));
            if story.value(read) == Some(expected) {
                return write.map(|write| (Some(read), Some(write)));
            }
            // On x86 it writes even when it fails.
            Some((Some(read), write.filter(|&it| story.events[it].pc == story.events[read].pc)))
        })
    }
}
