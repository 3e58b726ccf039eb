//! The one program representation: a register machine per thread, over shared locations.
//!
//! Expanded YAML tests, their standard mappings and herd files all become a [`Program`].
//! What its orders and fences mean is up to the memory model that it is run under.
//! What the engines find out about one is plain data too: `findings`, and an `execution`.

mod backoff;
mod condition;
mod counting;
pub(crate) mod execution;
pub(crate) mod findings;
mod float;
mod flow;
mod instruction;
mod lanes;
mod liveness;
mod operands;
mod operation;
mod ternary;
mod value;
mod weak;

pub(crate) use backoff::WithoutBackOff;
pub(crate) use condition::{Condition, Observable, Observed};
pub(crate) use float::{FloatOp, Relations, Rounding};
pub(crate) use flow::{Checkpoint, Flow, Loop};
pub(crate) use instruction::{
    Accesses, Address, Chance, Fault, Fence, Instruction, Op, Order, Origin, RmwForm, RmwOp,
};
pub(crate) use lanes::LaneOp;
pub(crate) use operation::Operation;
pub(crate) use ternary::TernOp;
pub(crate) use value::{BinOp, Half, Operand, Reg, Width, join_halves, split_halves};
pub(crate) use weak::WeakCompare;

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Program {
    pub locations: Vec<Location>,
    pub threads: Vec<Thread>,
    /// An outcome is the final value of each of these, in this order.
    pub observed: Vec<Observed>,
    /// Outcomes that must not happen.
    pub forbid: Option<Condition>,
    /// The machine instructions, as text, that [`Origin::listing`] points into.
    pub listing: Vec<String>,
}

/// An index into [`Program::locations`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LocationId(pub u32);

impl LocationId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A shared variable or array. Memory is little-endian.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Location {
    pub name: String,
    /// Where an [`Address::Pointer`] finds it. Locations do not overlap. A program without pointers
    /// may leave it at 0.
    pub address: u64,
    /// The size of one element. A 128-bit value is two elements of 64 bits, the low one first.
    pub width: Width,
    /// The initial value of each element. A scalar has one.
    pub initial: Vec<u64>,
    /// Any write or read-modify-write fails with [`Fault::ReadOnly`], a failed compare-and-swap too.
    pub read_only: bool,
    /// It was declared with 128 bits, so each two elements are one value. Only their names follow from that.
    pub paired: bool,
}

impl Location {
    /// `x`, `next[1]`, or `high(top)`.
    pub(crate) fn element_name(&self, index: usize) -> String {
        let words = if self.paired { 2 } else { 1 };
        let name = &self.name;
        let whole =
            if self.initial.len() == words { name.clone() } else { format!("{name}[{}]", index / words) };
        if self.paired { format!("{}({whole})", Half::BOTH[index % words]) } else { whole }
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.initial.len() as u64 * self.width.bytes()
    }
}

/// A thread starts at its first instruction with every register at 0, and ends by stepping or
/// jumping to the index just past its last.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Thread {
    pub name: String,
    /// Every [`Reg`] in the code is below this.
    pub registers: u32,
    pub code: Vec<Instruction>,
}
