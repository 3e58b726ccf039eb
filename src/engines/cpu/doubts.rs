//! Guesses that a register or a variable makes no difference at some point of a loop.
//!
//! From that point on its value is in doubt, as is all that is computed from it. A doubtful branch is followed
//! both ways. If a doubtful value reaches an action, or the two ways lead to different ones, the guess is refuted.

use std::num::NonZeroU32;

use rustc_hash::{FxHashMap, FxHashSet};

use super::layout::ThreadId;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Hypothesis(NonZeroU32);

/// A hash of where a thread is: its instruction, the calls that led there and the depth of its stack.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Context(pub(super) u64);

/// A part of a thread's state. Memory comes in units of four bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Location {
    Register(u32),
    /// So far into its own stack and thread-local variables.
    Own(u64),
    Memory(ThreadId, u64),
    Reservation,
    /// Which heap blocks are freed, and which of their bytes have no value. That is never in doubt.
    Lives,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Doubts {
    /// Each guess ever made, and whether it is refuted.
    all: Vec<(Context, Location, bool)>,
    numbers: FxHashMap<(Context, Location), usize>,
    /// Those of this round.
    held: FxHashMap<Context, Vec<(Location, Hypothesis)>>,
    /// The addresses of the compare-and-swaps whose success may hide a write that overtakes their failure: all
    /// that are known, and those of this round.
    loose: [FxHashSet<u64>; 2],
    /// A loop on a doubtful value has been taken to end. Only an idle turn is rehearsed to test that.
    pub has_delay_loop: bool,
    /// The next round will differ.
    pub learnt: bool,
}

impl Doubts {
    pub(super) fn at(&self, context: Context) -> &[(Location, Hypothesis)] {
        self.held.get(&context).map_or(&[], Vec::as_slice)
    }

    /// Whether it is too late to guess that: the guess is refuted, or is held and has not helped.
    pub(super) fn matters(&self, context: Context, location: Location) -> bool {
        let held = || self.at(context).iter().any(|(known, _)| *known == location);
        location == Location::Lives
            || self.numbers.get(&(context, location)).is_some_and(|&number| self.all[number].2 || held())
    }

    pub(super) fn guess(&mut self, context: Context, location: Location) {
        self.numbers.entry((context, location)).or_insert_with(|| {
            self.all.push((context, location, false));
            self.all.len() - 1
        });
        self.learnt = true;
    }

    pub(super) fn refute(&mut self, hypothesis: Hypothesis) {
        self.all[hypothesis.0.get() as usize - 1].2 = true;
        self.learnt = true;
    }

    pub(super) fn is_loose(&self, instruction: u64) -> bool {
        self.loose[1].contains(&instruction)
    }

    pub(super) fn loosen(&mut self, instruction: u64) {
        self.loose[0].insert(instruction);
        self.learnt = true;
    }

    /// Lets what was learnt take effect.
    pub(super) fn settle(&mut self) {
        self.held.clear();
        self.loose[1] = self.loose[0].clone();
        let numbers = (1..).filter_map(NonZeroU32::new).map(Hypothesis);
        for (&(context, location, _), hypothesis) in self.all.iter().zip(numbers).filter(|(it, _)| !it.2) {
            self.held.entry(context).or_default().push((location, hypothesis));
        }
        self.learnt = false;
    }
}
