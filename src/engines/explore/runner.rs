//! What an instruction needs of whoever runs it: registers, memory and decisions.

use super::memory::{Memory, Miss, Span};
use super::pause::Updates;
use crate::engines::model::{Atomicity, Bits, Kind, Taint, Traits};
use crate::program::{Fault, Order, Reg};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Value<T, const N: usize> {
    pub number: T,
    pub taint: Taint<N>,
}

/// Where a thread is, and what its next events inherit from the earlier ones.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Cursor<const N: usize> {
    pub pc: u32,
    /// The first slot of the instruction at `pc`.
    pub slot: u32,
    pub control: Bits<N>,
    pub earlier_addresses: Bits<N>,
    pub reservation: Option<Reservation<N>>,
}

/// What a thread's last load-exclusive read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Reservation<const N: usize> {
    pub span: Span,
    pub read: Bits<N>,
}

/// What the events of one instruction have in common.
#[derive(Clone, Copy)]
pub(super) struct Access<const N: usize> {
    pub span: Span,
    pub address: Taint<N>,
    pub atomicity: Atomicity,
    /// Whether it is the second half of a pair that tears. It is not after the first in program order.
    pub is_beside_last: bool,
}

impl<const N: usize> Access<N> {
    pub(super) fn acquires(&self, order: Order) -> bool {
        order.acquires() && self.atomicity != Atomicity::AmoWithoutResult
    }

    /// For an update whose read has `order`: whether the thread's later reads are no freer for seeing its
    /// write than the one that it read. Only on Arm can they be.
    pub(super) fn can_put_back(&self, order: Order, traits: Traits) -> bool {
        self.acquires(order) || !traits.load_buffering || traits.results_depend_on_writes
    }
}

#[derive(Clone, Copy)]
pub(super) struct Loaded<T, const N: usize> {
    pub events: Bits<N>,
    /// The low one first. The high one is 0 unless the access has 128 bits.
    pub halves: [T; 2],
}

#[derive(Clone, Copy)]
pub(super) struct Stored<T, const N: usize> {
    /// As those that are loaded.
    pub halves: [T; 2],
    pub taint: Taint<N>,
    pub order: Order,
    /// The slot of its first piece.
    pub slot: u32,
    /// The read whose update it is.
    pub paired: Bits<N>,
    /// It is not if it belongs to a compare-and-swap whose comparison the runner does not know.
    pub is_certain: bool,
}

/// Something that can go either way.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decision {
    /// Whether a spurious event happens.
    Spurious,
    /// Whether a store-exclusive succeeds. It is only `possible` with the right reservation.
    StoreSucceeds { possible: bool },
    /// A successful `cas` on Arm may take its result from memory, or keep the equal value that its
    /// register has. The second orders less, unless that register has dependencies of its own.
    KeepsExpected,
}

pub(super) trait Runner<const N: usize> {
    /// A value, which this runner may not know.
    type Number: Copy + From<u64>;
    /// Why it does not get past an instruction.
    type Stop;

    fn memory(&self) -> &Memory<'_>;
    fn traits(&self) -> Traits;
    fn cursor(&self) -> &Cursor<N>;
    fn cursor_mut(&mut self) -> &mut Cursor<N>;
    fn register(&self, reg: Reg) -> Value<Self::Number, N>;
    fn set(&mut self, reg: Reg, value: Value<Self::Number, N>);

    fn combine(&self, a: Self::Number, b: Self::Number, op: impl Fn(u64, u64) -> u64) -> Self::Number;
    /// The number itself, or what ends the run if it cannot do without that.
    fn known(&self, number: Self::Number) -> Result<u64, Self::Stop>;
    /// The same for both halves of a value.
    #[inline]
    fn both_known(&self, [low, high]: [Self::Number; 2]) -> Result<[u64; 2], Self::Stop> {
        self.known(self.either(low, high))?;
        Ok([self.known(low)?, self.known(high)?])
    }
    /// `a`, which is no better known than `b`.
    #[inline]
    fn either(&self, a: Self::Number, b: Self::Number) -> Self::Number {
        self.combine(a, b, |a, _| a)
    }
    fn decide(&mut self, slot: u32, decision: Decision) -> Result<bool, Self::Stop>;

    /// Finds what the pieces of a read see, from `slot` on.
    fn read(
        &mut self,
        access: &Access<N>,
        slot: u32,
        updates: Updates,
    ) -> Result<Loaded<Self::Number, N>, Self::Stop>;
    /// Makes that read with an order, which may depend on its value. Gives what the value depends on.
    fn order_read(
        &mut self,
        access: &Access<N>,
        loaded: Loaded<Self::Number, N>,
        order: Order,
    ) -> Result<Taint<N>, Self::Stop>;
    fn write(&mut self, access: &Access<N>, stored: Stored<Self::Number, N>) -> Result<Bits<N>, Self::Stop>;
    /// Makes an event that is no access.
    fn mark(&mut self, kind: Kind, order: Order) -> Result<(), Self::Stop>;

    fn fail_check(&mut self, fault: Fault) -> Result<(), Self::Stop>;
    /// It goes past something that fails on some values, without knowing the value.
    fn may_fail(&mut self) -> Result<(), Self::Stop> {
        Ok(())
    }
    /// Whether the search allows for a write to these cells by the instruction at the cursor.
    fn expects_write(&self, _: Span) -> bool {
        true
    }
    /// Whether the cells are the halves of a value that is only ever accessed whole.
    fn is_whole(&self, _: Span) -> bool {
        true
    }
    fn miss(&mut self, miss: Miss) -> Self::Stop;
}
