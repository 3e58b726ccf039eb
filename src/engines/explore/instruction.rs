//! What each instruction does: its values, its dependencies, its events and the slots that they take.
//!
//! This is the one definition. A [`Runner`] supplies the memory: `in_order` has the execution graph,
//! `ahead` looks past a read whose value is missing, and `hang` has only the latest values.
//!
//! A runner may stop in the middle of an instruction, and run it again from its start once a choice is
//! made. So nothing here changes a register or moves the cursor on until all of an instruction is done.

use super::memory::{Memory, Miss, Span};
use super::pause::Updates;
use crate::engines::model::{Atomicity, Bits, Kind, Taint, Traits};
use crate::program::{Address, Fault, Fence, Op, Operand, Order, Reg, RmwForm, RmwOp, Width};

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
    pub number: T,
}

#[derive(Clone, Copy)]
pub(super) struct Stored<T, const N: usize> {
    pub value: Value<T, N>,
    pub order: Order,
    /// The slot of its first piece.
    pub slot: u32,
    /// The read whose update it is.
    pub paired: Bits<N>,
    /// It is not if it belongs to a compare-and-swap whose comparison the runner does not know.
    pub is_certain: bool,
}

impl<T, const N: usize> Stored<T, N> {
    fn new(value: Value<T, N>, order: Order, slots: &Slots, paired: Bits<N>) -> Self {
        Stored { value, order, slot: slots.writes, paired, is_certain: true }
    }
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

/// The slots of one instruction. Each holds one decision of the search: a piece's source or place, or a
/// [`Decision`]. They depend on nothing that a thread running ahead might not know.
struct Slots {
    reads: u32,
    writes: u32,
    decision: u32,
    end: u32,
}

impl Slots {
    /// A thread can run ahead of a failed store-exclusive without knowing its address.
    const MOST_PIECES: u32 = u64::BITS / u8::BITS;

    #[inline]
    fn of(op: &Op, first: u32, pieces: u32) -> Slots {
        let (reads, writes, decides) = match op {
            Op::Store { .. } => (0, pieces, false),
            Op::Rmw { .. } => (pieces, pieces, false),
            Op::Cas { .. } => (pieces, pieces, true),
            Op::StoreExclusive { .. } => (0, Slots::MOST_PIECES, true),
            Op::Spurious { .. } => (0, 0, true),
            _ => (pieces, 0, false),
        };
        let decision = first + reads + writes;
        Slots { reads: first, writes: first + reads, decision, end: decision + u32::from(decides) }
    }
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
    fn miss(&mut self, miss: Miss) -> Self::Stop;
}

/// Runs `op`, which is at the runner's cursor, and gives the next instruction.
#[inline]
pub(super) fn execute<const N: usize, R: Runner<N>>(runner: &mut R, op: &Op) -> Result<u32, R::Stop> {
    Execute { runner, op }.instruction()
}

struct Execute<'r, R, const N: usize> {
    runner: &'r mut R,
    op: &'r Op,
}

impl<const N: usize, R: Runner<N>> Execute<'_, R, N> {
    #[inline]
    fn get(&self, operand: Operand) -> Value<R::Number, N> {
        match operand {
            Operand::Reg(reg) => self.runner.register(reg),
            Operand::Const(number) => Value { number: number.into(), taint: Taint::default() },
        }
    }

    #[inline]
    fn set(&mut self, reg: Reg, number: R::Number, taint: Taint<N>) {
        self.runner.set(reg, Value { number, taint });
    }

    #[inline]
    fn instruction(&mut self) -> Result<u32, R::Stop> {
        match *self.op {
            Op::Move { dst, src } => self.runner.set(dst, self.get(src)),
            Op::Binary { dst, op, lhs, rhs } => {
                let (a, b) = (self.get(lhs), self.get(rhs));
                self.set(
                    dst,
                    self.runner.combine(a.number, b.number, |a, b| op.apply(a, b)),
                    a.taint | b.taint,
                );
            }
            Op::Ternary { dst, op, operands } => {
                let [a, b, c] = operands.map(|operand| self.get(operand));
                let number = match self.runner.known(c.number) {
                    Ok(c) => self.runner.combine(a.number, b.number, |a, b| op.apply([a, b, c])),
                    Err(_) => c.number,
                };
                self.set(dst, number, a.taint | b.taint | c.taint);
            }
            Op::Extend { dst, src, width, signed } => {
                let Value { number, taint } = self.get(src);
                self.set(dst, self.runner.combine(number, number, |a, _| width.extend(a, signed)), taint);
            }
            Op::Select { dst, condition, then, otherwise } => {
                let condition = self.get(condition);
                let value = match self.runner.known(condition.number) {
                    Ok(holds) => self.get(if holds != 0 { then } else { otherwise }),
                    Err(_) => Value {
                        number: self.runner.combine(condition.number, 0.into(), |a, _| a),
                        ..condition
                    },
                };
                self.set(dst, value.number, value.taint | condition.taint.picked());
            }
            Op::Jump { target } => return Ok(target),
            Op::Branch { condition, target } => {
                let condition = self.get(condition);
                self.runner.cursor_mut().control |= condition.taint.any;
                if self.runner.known(condition.number)? != 0 {
                    return Ok(target);
                }
            }
            Op::Check { condition, fault } => match self.runner.known(self.get(condition).number) {
                Ok(0) => self.runner.fail_check(fault)?,
                Ok(_) => {}
                Err(_) => self.runner.may_fail()?,
            },
            Op::Spurious { dst, .. } => {
                let slots = self.slots(0);
                let happens = self.runner.decide(slots.decision, Decision::Spurious)?;
                self.runner.mark(Kind::Spurious { happens }, Order::Relaxed)?;
                self.set(dst, u64::from(happens).into(), Taint::default());
                self.runner.cursor_mut().slot = slots.end;
            }
            Op::ClearExclusive => self.runner.cursor_mut().reservation = None,
            Op::Fence(Fence::Compiler) => {}
            Op::Fence(fence @ Fence::Thread(order)) => self.runner.mark(Kind::Fence(fence), order)?,
            Op::Fence(fence) => self.runner.mark(Kind::Fence(fence), Order::Relaxed)?,
            Op::Unsupported => return Err(self.runner.miss(Miss::Unsupported)),
            Op::StoreExclusive { status, src, address, width, order } => {
                self.store_exclusive(status, self.get(src), address, width, order)?;
            }
            Op::Load { address, width, .. }
            | Op::Store { address, width, .. }
            | Op::Rmw { address, width, .. }
            | Op::Cas { address, width, .. }
            | Op::LoadExclusive { address, width, .. } => {
                let access = self.locate(address, width)?;
                let slots = self.slots(access.span.pieces);
                if let (Some(result), Some(dst)) = (self.access(&access, &slots)?, self.op.destination()) {
                    self.runner.set(dst, result);
                }
                let cursor = self.runner.cursor_mut();
                cursor.slot = slots.end;
                cursor.earlier_addresses |= access.address.any;
            }
        }
        Ok(self.runner.cursor().pc + 1)
    }

    #[inline]
    fn slots(&self, pieces: u32) -> Slots {
        Slots::of(self.op, self.runner.cursor().slot, pieces)
    }

    #[inline]
    fn locate(&mut self, address: Address, width: Width) -> Result<Access<N>, R::Stop> {
        let computed = self.get(address.operand());
        let number = self.runner.known(computed.number)?;
        match self.runner.memory().resolve(address, number, width, self.op.may_write()) {
            Ok(span) if span.pieces > 1 && !self.runner.traits().mixed_sizes => {
                Err(self.runner.miss(Miss::Unsupported))
            }
            Ok(span) if self.op.may_write() && !self.runner.expects_write(span) => {
                Err(self.runner.miss(Miss::Stray(span)))
            }
            Ok(span) => Ok(Access { span, address: computed.taint, atomicity: atomicity(self.op) }),
            Err(miss) => Err(self.runner.miss(miss)),
        }
    }

    /// Gives what it read, if it reads.
    #[inline]
    fn access(&mut self, access: &Access<N>, slots: &Slots) -> Result<Option<Value<R::Number, N>>, R::Stop> {
        if let Op::Store { src, order, .. } = *self.op {
            let stored = Stored::new(self.get(src), order, slots, Bits::EMPTY);
            return self.runner.write(access, stored).map(|_| None);
        }
        let loaded = self.runner.read(access, slots.reads, self.updates(access.span))?;
        let taint = match *self.op {
            Op::Load { order, .. } => self.runner.order_read(access, loaded, order)?,
            Op::LoadExclusive { order, .. } => {
                self.runner.cursor_mut().reservation =
                    Some(Reservation { span: access.span, read: loaded.events });
                self.runner.order_read(access, loaded, order)?
            }
            Op::Rmw { op, operand, width, order, form, .. } => {
                let (load, store) = form.halves(order);
                let read = self.runner.order_read(access, loaded, load)?;
                let Value { number, taint } = self.get(operand);
                let (old, taint) =
                    if op == RmwOp::Exchange { (number, taint) } else { (loaded.number, taint | read) };
                let value =
                    Value { number: self.runner.combine(old, number, |a, b| op.apply(a, b, width)), taint };
                let stored = Stored::new(value, store, slots, loaded.events);
                read | self.update(access, stored, form)?
            }
            _ => self.compare_and_swap(access, slots, loaded)?,
        };
        Ok(Some(Value { number: loaded.number, taint }))
    }

    fn updates(&self, span: Span) -> Updates {
        match *self.op {
            Op::Rmw { .. } => Updates::Always,
            Op::Cas { expected, width, .. } if span.pieces == 1 => {
                let expected = self.runner.known(self.get(expected).number);
                expected.map_or(Updates::Unsure, |value| Updates::OnValue(width.cut(value)))
            }
            _ => Updates::Unsure,
        }
    }

    /// Gives what the result depends on.
    fn compare_and_swap(
        &mut self,
        access: &Access<N>,
        slots: &Slots,
        loaded: Loaded<R::Number, N>,
    ) -> Result<Taint<N>, R::Stop> {
        let Op::Cas { expected, new, width, order, failure, form, .. } = *self.op else {
            unreachable!("no other instruction reads")
        };
        let (expected, new, (load, store)) = (self.get(expected), self.get(new), form.halves(order));
        let equal = self.runner.combine(loaded.number, expected.number, |a, b| u64::from(a == width.cut(b)));
        let succeeds = self.runner.known(equal).map(|equal| equal != 0);
        let order = match succeeds {
            Ok(true) => load,
            Ok(false) => failure,
            Err(_) => Order::from_halves(load.acquires() && failure.acquires(), false),
        };
        let read = self.runner.order_read(access, loaded, order)?;
        let comparison = (read | expected.taint).picked();
        let mut value = Value { number: self.runner.combine(equal, new.number, |_, b| width.cut(b)), ..new };
        match form {
            RmwForm::ExclusiveLoop => {
                self.runner.cursor_mut().control |= comparison.any;
                self.runner.known(equal)?;
            }
            RmwForm::Single => value.taint = value.taint | comparison,
        }
        if matches!(succeeds, Ok(false)) {
            return Ok(read);
        }
        let stored =
            Stored { is_certain: succeeds.is_ok(), ..Stored::new(value, store, slots, loaded.events) };
        let write = self.update(access, stored, form)?;
        let keeps_expected = form == RmwForm::Single
            && succeeds.is_ok()
            && !self.runner.traits().results_depend_on_writes
            && (expected.taint.any.is_empty()
                // All that follows an acquire is behind its read anyway, so the other form allows no more.
                || !load.acquires() && self.runner.decide(slots.decision, Decision::KeepsExpected)?);
        Ok(if keeps_expected { expected.taint | comparison } else { read | write })
    }

    /// Writes the second half of a read-modify-write, and gives what that adds to its result's taint.
    fn update(
        &mut self,
        access: &Access<N>,
        stored: Stored<R::Number, N>,
        form: RmwForm,
    ) -> Result<Taint<N>, R::Stop> {
        let write = self.write_for_result(access, stored)?;
        if form == RmwForm::ExclusiveLoop {
            self.runner.cursor_mut().control |= write.any;
            return Ok(Taint::default());
        }
        Ok(write)
    }

    fn write_for_result(
        &mut self,
        access: &Access<N>,
        stored: Stored<R::Number, N>,
    ) -> Result<Taint<N>, R::Stop> {
        let write = self.runner.write(access, stored)?;
        Ok(Taint::from(write.when(self.runner.traits().results_depend_on_writes)))
    }

    /// One that fails is no access: it needs no address, and its address orders nothing.
    fn store_exclusive(
        &mut self,
        status: Reg,
        value: Value<R::Number, N>,
        address: Address,
        width: Width,
        order: Order,
    ) -> Result<(), R::Stop> {
        let (slots, mut reservation) = (self.slots(0), self.runner.cursor().reservation);
        if self.runner.known(self.get(address.operand()).number).is_ok() {
            let span = self.locate(address, width)?.span;
            reservation.take_if(|reserved| reserved.span != span);
        } else {
            self.runner.may_fail()?;
        }
        let possible = reservation.is_some();
        let succeeds = self.runner.decide(slots.decision, Decision::StoreSucceeds { possible })?;
        let mut taint = Taint::default();
        if let Some(reserved) = reservation.filter(|_| succeeds) {
            let access = self.locate(address, width)?;
            let stored = Stored::new(value, order, &slots, reserved.read);
            taint = self.write_for_result(&access, stored)?;
            self.runner.cursor_mut().earlier_addresses |= access.address.any;
        } else {
            self.runner.mark(Kind::FailedStoreExclusive { spurious: possible }, Order::Relaxed)?;
        }
        self.set(status, u64::from(!succeeds).into(), taint);
        let cursor = self.runner.cursor_mut();
        (cursor.slot, cursor.reservation) = (slots.end, None);
        Ok(())
    }
}

fn atomicity(op: &Op) -> Atomicity {
    match *op {
        Op::Rmw { form: RmwForm::Single, dst, .. } | Op::Cas { form: RmwForm::Single, dst, .. } => {
            dst.map_or(Atomicity::AmoWithoutResult, |_| Atomicity::Amo)
        }
        Op::Load { .. } | Op::Store { .. } => Atomicity::Ordinary,
        _ => Atomicity::Exclusive,
    }
}
