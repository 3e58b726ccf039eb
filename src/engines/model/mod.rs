//! The memory models, as incremental checks on a growing execution graph.
//!
//! Two axioms are common to all of them, and the explorer keeps those by construction: each cell by
//! itself is sequentially consistent, and no other thread's write comes between the halves of a
//! read-modify-write. `reference` states every model again, whole, as relations.

mod armv8;
mod bits;
mod dag;
mod global_order;
mod graph;
mod rc11;
mod rvwmo;
mod sc;
mod tso;

pub(crate) use bits::{Bits, EventId};
pub(crate) use graph::{Atomicity, CellId, Effect, Graph, GraphMark, Kind, Position, Site, Taint};

use crate::base::arch::MemoryModel;
use global_order::GlobalOrder;

pub(crate) trait Model<const N: usize> {
    fn traits(&self) -> Traits;

    /// The events whose writes and reads are behind a thread that has committed `po`: its next access
    /// cannot go before them in coherence order.
    fn view(&self, po: Bits<N>) -> Bits<N>;

    /// Whether the committed events are still consistent now that `pieces`, one access or fence, are
    /// among them. After a no, the only valid call is `undo`.
    fn admit(&mut self, graph: &Graph<N>, pieces: Bits<N>) -> bool;

    /// The accesses that race with one that was just admitted.
    fn races(&self, _graph: &Graph<N>, _access: EventId) -> Bits<N> {
        Bits::EMPTY
    }

    /// Whether an execution stays consistent, as far as `reader` goes, if that reads the stand-in in
    /// place of the write, and the write is gone. When in doubt, no. A yes holds as the graph grows.
    fn can_stand_in(&self, graph: &Graph<N>, substitution: Substitution, reader: Reader<N>) -> bool;

    fn mark(&self) -> usize;

    fn undo(&mut self, mark: usize);
}

/// A committed write that is left out, with all writes between it and an earlier one of the same value.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Substitution {
    pub write: EventId,
    /// None is the initial value.
    pub stand_in: Option<EventId>,
}

/// A read of a write, seen from the thread that made the write.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Reader<const N: usize> {
    /// Any read of another thread.
    Foreign,
    /// A committed one.
    Own(EventId),
    /// Any that comes after these events.
    OwnAfter(Bits<N>),
}

/// What the explorer must do differently for a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Traits {
    /// A write may take effect before an earlier read of its thread, unless it depends on that.
    pub load_buffering: bool,
    /// The result of an AMO, and the status of a successful store-exclusive, depend on the write.
    pub results_depend_on_writes: bool,
    pub data_races: bool,
    /// It says what happens when accesses of different sizes overlap.
    pub mixed_sizes: bool,
}

impl Traits {
    const IN_ORDER: Traits = Traits {
        load_buffering: false,
        results_depend_on_writes: false,
        data_races: false,
        mixed_sizes: true,
    };
}

pub(crate) fn checker<const N: usize>(model: MemoryModel) -> Box<dyn Model<N>> {
    match model {
        MemoryModel::Rc11 => Box::new(rc11::Rc11::new(rc11::Sequences::SameThread)),
        MemoryModel::Cpp20 => Box::new(rc11::Rc11::new(rc11::Sequences::UpdatesOnly)),
        MemoryModel::Sc => Box::new(GlobalOrder::new(sc::Sc)),
        MemoryModel::Tso => Box::new(GlobalOrder::new(tso::Tso)),
        MemoryModel::Armv8 => Box::new(GlobalOrder::new(armv8::Armv8::default())),
        MemoryModel::Rvwmo => Box::new(GlobalOrder::new(rvwmo::Rvwmo::<false>)),
        MemoryModel::Rvtso => Box::new(GlobalOrder::new(rvwmo::Rvwmo::<true>)),
    }
}
