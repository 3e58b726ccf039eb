//! The part of a thread's program order that its architecture preserves, as views.
//!
//! These are the rules of `model/{tso,armv8,rvwmo}.rs`, in a form that needs no graph. An access to private
//! memory has no event, and still passes on what it orders.
//!
//! Departures, which can only allow more:
//! 1. Arm's hazard rule for reads of mixed sizes is left out.
//! 2. An ordinary private access between two different fences does not chain them into a stronger one.

use super::action::Form;
use super::views::{FIRST_WRITE, Ordinal, View, Views};
use super::world::World;
use crate::base::arch::MemoryModel::{self, Armv8, Rvtso, Sc, Tso};
use crate::program::{Accesses, Fence, Order};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) struct Ordering {
    /// The events so far.
    pub reads: Ordinal,
    pub writes: Ordinal,
    /// What a fence counts as loads.
    loads: View,
    /// What stays before every later read, and before every later write.
    pub before_reads: View,
    pub before_writes: View,
    /// What the branches so far depend on.
    pub control: View,
    /// What the addresses so far depend on.
    pub addresses: View,
    /// What stays before a later RCsc access.
    released: View,
    /// The reads that made a compare-and-swap succeed, until they stay before every later write. Till then a
    /// write may overtake them, and so owe its place to a success that the final execution does not have.
    deciders: View,
    /// The first such instruction that is not known to be loose, until that is so and the thread has branched.
    pub suspect: Option<Suspect>,
}

/// A compare-and-swap that has succeeded. After a failure, which it may owe to a guess, what the thread does next could
/// see other values. Most code branches on the outcome at once, and then all its writes depend on it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Suspect {
    instruction: u64,
    /// The number of the 16 aligned bytes that it wrote to.
    block: u64,
    /// Reads of memory that still counts as private are no deciders, so their being in order is not enough.
    has_branched: bool,
}

impl Suspect {
    pub(super) fn new(instruction: u64, address: u64) -> Suspect {
        Suspect { instruction, block: address / 16, has_branched: false }
    }
}

/// What the rules ask of an access.
#[derive(Clone, Copy, Debug)]
pub(super) struct Kind {
    pub model: MemoryModel,
    pub order: Order,
    pub form: Form,
    /// A call into the C library promises no more than RCpc.
    pub by_library: bool,
    /// It is the write of a compare-and-swap.
    pub is_conditional: bool,
}

impl Kind {
    fn is_amo(self) -> bool {
        matches!(self.form, Form::Amo | Form::AmoWithoutResult)
    }

    pub(super) fn acquires(self) -> bool {
        self.order.acquires() && !(self.model == Armv8 && self.form == Form::AmoWithoutResult)
    }

    /// Whether it waits for earlier RCsc accesses, and whether later ones wait for it.
    fn rcsc(self, write: bool) -> (bool, bool) {
        match self.model {
            _ if self.by_library => (false, false),
            Tso => (false, false),
            Armv8 if write => (false, self.order.releases()),
            Armv8 => (self.acquires() && self.order != Order::AcquirePc, false),
            Rvtso if self.is_amo() => (true, true),
            _ => [self.order.is_rcsc(); 2].into(),
        }
    }

    /// Whether everything before it in its thread stays so.
    fn follows_all(self, write: bool) -> bool {
        match self.model {
            Sc => true,
            Tso => write || (self.is_amo() && !self.by_library),
            Armv8 => write && self.order.releases(),
            Rvtso if write => true,
            _ => self.order.releases() && (write || !self.by_library),
        }
    }

    /// Whether everything after it in its thread stays so.
    fn precedes_all(self, write: bool) -> bool {
        match self.model {
            Tso => !write || self.is_amo(),
            _ if write && self.by_library => false,
            Rvtso if !write || self.is_amo() => true,
            Armv8 if write => self.form == Form::Amo && self.order.acquires() && self.order.releases(),
            _ => self.acquires(),
        }
    }
}

impl Ordering {
    pub(super) fn everything(&self, views: &mut Views) -> View {
        let (reads, writes) = (views.run(0..self.reads), self.stores(views));
        views.union(reads, writes)
    }

    fn stores(&self, views: &mut Views) -> View {
        views.run(FIRST_WRITE..FIRST_WRITE + self.writes)
    }

    /// What stays before an access that depends on `inputs`.
    pub(super) fn before(&self, views: &mut Views, kind: Kind, write: bool, inputs: View) -> View {
        if kind.model.is_language() {
            return inputs;
        }
        if kind.follows_all(write) {
            return self.everything(views);
        }
        let standing = if write { self.before_writes } else { self.before_reads };
        let released = if kind.rcsc(write).0 { self.released } else { View::EMPTY };
        let all = views.all([standing, inputs, released]);
        if self.deciders == View::EMPTY { views.assured(all) } else { all }
    }

    /// A compare-and-swap succeeds because of these reads.
    pub(super) fn decide(&mut self, views: &mut Views, reads: View, suspect: Option<Suspect>) {
        self.suspect = self.suspect.or(suspect);
        self.deciders = views.union(self.deciders, views.sure(reads));
        self.order(views, View::EMPTY, Accesses::Writes);
    }

    /// The thread does something that the search sees.
    #[inline]
    pub(super) fn note_action(&self, world: &mut World) {
        self.suspect.inspect(|suspect| world.doubts.loosen(suspect.instruction));
    }

    #[inline]
    pub(super) fn note_private_read(&self, world: &mut World, address: u64) {
        if self.suspect.is_some_and(|suspect| suspect.block == address / 16) {
            self.note_action(world);
        }
    }

    /// The thread has passed a conditional branch.
    #[inline]
    pub(super) fn note_branch(&mut self) {
        if let Some(suspect) = &mut self.suspect {
            suspect.has_branched = true;
            self.suspect.take_if(|_| self.deciders == View::EMPTY);
        }
    }

    /// What a compare-and-swap passes on only because it has succeeded.
    pub(super) fn owed(&self, views: &mut Views, view: View) -> View {
        if self.deciders == View::EMPTY { view } else { views.unsure(view) }
    }

    /// Adds an access of so many `pieces`, and gives them together with what is `before` them.
    pub(super) fn add(
        &mut self,
        views: &mut Views,
        kind: Kind,
        write: bool,
        pieces: u32,
        before: View,
    ) -> View {
        let (count, first) = if write { (&mut self.writes, FIRST_WRITE) } else { (&mut self.reads, 0) };
        let own = views.run(first + *count..first + *count + pieces);
        *count += pieces;
        let before = if write { views.firm(before) } else { before };
        let view = views.union(before, own);
        if kind.model.is_language() {
            return view;
        }
        let view = if kind.is_conditional { self.owed(views, view) } else { view };
        let is_load = match write {
            true => kind.model.is_riscv() && kind.is_amo(),
            false => kind.model != Armv8 || kind.form != Form::AmoWithoutResult,
        };
        if is_load {
            let own = if kind.is_conditional { self.owed(views, own) } else { own };
            self.loads = views.union(self.loads, own);
        }
        if kind.precedes_all(write) {
            self.order(views, view, Accesses::All);
        }
        if kind.rcsc(write).1 {
            self.released = views.union(self.released, view);
        }
        view
    }

    /// Adds the end of another thread, which everything later follows.
    pub(super) fn join(&mut self, views: &mut Views) {
        let own = views.run(self.reads..self.reads + 1);
        self.reads += 1;
        self.order(views, own, Accesses::All);
    }

    #[inline]
    pub(super) fn branch(&mut self, views: &mut Views, condition: View) {
        if condition != View::EMPTY {
            let condition = views.firm(condition);
            self.control = views.union(self.control, condition);
            self.order(views, condition, Accesses::Writes);
        }
    }

    /// An access has worked out its address.
    #[inline]
    pub(super) fn address(&mut self, views: &mut Views, address: View) {
        if address != View::EMPTY {
            let address = views.firm(address);
            self.addresses = views.union(self.addresses, address);
            self.order(views, address, Accesses::Writes);
        }
    }

    pub(super) fn fence(&mut self, views: &mut Views, fence: Fence) {
        match fence {
            Fence::Barrier { before, after } => {
                let ordered = match before {
                    Accesses::Reads => self.loads,
                    Accesses::Writes => {
                        let stores = self.stores(views);
                        self.owed(views, stores)
                    }
                    Accesses::All => self.everything(views),
                };
                self.order(views, ordered, after);
            }
            Fence::Tso => {
                self.order(views, self.loads, Accesses::All);
                self.fence(views, Fence::Barrier { before: Accesses::Writes, after: Accesses::Writes });
            }
            Fence::Isb => {
                let resolved = views.union(self.control, self.addresses);
                self.order(views, resolved, Accesses::All);
            }
            Fence::Thread(_) | Fence::Compiler => {}
        }
    }

    fn order(&mut self, views: &mut Views, ordered: View, after: Accesses) {
        if after != Accesses::Writes {
            self.before_reads = views.union(self.before_reads, ordered);
        }
        if after != Accesses::Reads {
            self.before_writes = views.union(self.before_writes, ordered);
            let sure = |view| views.before(views.sure(view), true);
            if self.deciders == View::EMPTY || sure(self.before_writes).includes(sure(self.deciders)) {
                self.deciders = View::EMPTY;
                self.suspect.take_if(|suspect| suspect.has_branched);
            }
        }
    }

    /// Whether it has as many events as `other`, and orders all that `other` does.
    pub(super) fn includes(&self, views: &mut Views, other: &Ordering) -> bool {
        let parts = |it: &Ordering| {
            [it.loads, it.before_reads, it.before_writes, it.control, it.addresses, it.released]
        };
        (self.reads, self.writes) == (other.reads, other.writes)
            && parts(self).into_iter().zip(parts(other)).all(|(view, part)| views.includes(view, part))
    }
}
