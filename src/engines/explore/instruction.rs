//! What each instruction does: its values, its dependencies, its events and the slots that they take.
//!
//! This is the one definition. A [`Runner`] supplies the memory: `in_order` has the execution graph,
//! `ahead` looks past a read whose value is missing, and `hang` has only the latest values.
//!
//! A runner may stop in the middle of an instruction, and run it again from its start once a choice is
//! made. So nothing here changes a register or moves the cursor on until all of an instruction is done.

use super::memory::{Miss, Span};
use super::pause::Updates;
use super::runner::{Access, Decision, Loaded, Reservation, Runner, Stored, Value};
use crate::engines::model::{Atomicity, Bits, Kind, Taint};
use crate::program::{
    Address, Fence, Op, Operand, Order, Reg, RmwForm, RmwOp, Width, join_halves, split_halves,
};

/// The slots of one instruction. Each holds one decision of the search: a piece's source or place, or a
/// [`Decision`]. They depend on nothing that a thread running ahead might not know.
struct Slots {
    reads: u32,
    writes: u32,
    decision: u32,
    end: u32,
}

impl Slots {
    #[inline]
    fn of(op: &Op, first: u32, pieces: u32) -> Slots {
        let (reads, writes, decides) = match op {
            Op::Store { .. } => (0, pieces, false),
            Op::Rmw { .. } => (pieces, pieces, false),
            Op::Cas { .. } => (pieces, pieces, true),
            // A thread can run ahead of a failed one without knowing its address.
            Op::StoreExclusive { width, .. } => (0, width.bytes() as u32, true),
            Op::Spurious { .. } => (0, 0, true),
            _ => (pieces, 0, false),
        };
        let decision = first + reads + writes;
        Slots { reads: first, writes: first + reads, decision, end: decision + u32::from(decides) }
    }

    fn stored<T, const N: usize>(&self, data: Data<T, N>, order: Order, paired: Bits<N>) -> Stored<T, N> {
        let Value { number: halves, taint } = data;
        Stored { halves, taint, order, slot: self.writes, paired, is_certain: true }
    }
}

/// What an access moves: the halves of a value, which share their dependencies.
type Data<T, const N: usize> = Value<[T; 2], N>;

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
    fn data(&self, operand: Operand, width: Width) -> Data<R::Number, N> {
        let low = self.get(operand);
        if width != Width::U128 {
            return Value { number: [low.number, 0.into()], taint: low.taint };
        }
        let high = self.get(operand.high());
        Value { number: [low.number, high.number], taint: low.taint | high.taint }
    }

    /// Each half of the result needs all four.
    fn combine_wide(
        &self,
        a: [R::Number; 2],
        b: [R::Number; 2],
        op: impl Fn(u128, u128) -> u128,
    ) -> [R::Number; 2] {
        let runner = &*self.runner;
        match (runner.both_known(a), runner.both_known(b)) {
            (Ok(a), Ok(b)) => split_halves(op(join_halves(a), join_halves(b))).map(Into::into),
            _ => [runner.either(runner.either(a[0], a[1]), runner.either(b[0], b[1])); 2],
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
                self.store_exclusive(status, self.data(src, width), address, width, order)?;
            }
            Op::Load { address, width: Width::U128, .. }
            | Op::Store { address, width: Width::U128, .. }
            | Op::LoadExclusive { address, width: Width::U128, .. }
                if self.tears(address)? =>
            {
                self.in_halves(address)?;
            }
            Op::Load { address, width, .. }
            | Op::Store { address, width, .. }
            | Op::Rmw { address, width, .. }
            | Op::Cas { address, width, .. }
            | Op::LoadExclusive { address, width, .. } => {
                let access = self.locate(address, width)?;
                let slots = self.slots(access.span.pieces);
                if let (Some(result), Some(dst)) = (self.access(&access, &slots)?, self.op.destination()) {
                    let Value { number: [low, high], taint } = result;
                    if width == Width::U128 {
                        self.set(dst, self.runner.either(low, high), taint);
                        self.set(dst.high(), self.runner.either(high, low), taint);
                    } else {
                        self.set(dst, low, taint);
                    }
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
        let resolved = self.runner.memory().resolve(address, number, width, self.op.may_write());
        self.admit(resolved, computed.taint)
    }

    #[inline]
    fn admit(&mut self, resolved: Result<Span, Miss>, address: Taint<N>) -> Result<Access<N>, R::Stop> {
        match resolved {
            Ok(span)
                if span.pieces > 1 && !self.runner.traits().mixed_sizes && !self.runner.is_whole(span) =>
            {
                Err(self.runner.miss(Miss::Unsupported))
            }
            Ok(span) if self.op.may_write() && !self.runner.expects_write(span) => {
                Err(self.runner.miss(Miss::Stray(span)))
            }
            Ok(span) => Ok(Access { span, address, atomicity: atomicity(self.op), is_beside_last: false }),
            Err(miss) => Err(self.runner.miss(miss)),
        }
    }

    /// Whether a load, a store or a load-exclusive of 128 bits is two accesses. In C it is one, and may race.
    fn tears(&self, address: Address) -> Result<bool, R::Stop> {
        let is_aligned =
            address.is_aligned(self.runner.known(self.get(address.operand()).number)?, Width::U128);
        let is_exclusive = matches!(self.op, Op::LoadExclusive { .. });
        Ok(self.runner.traits().mixed_sizes && if is_aligned { self.op.tears() } else { !is_exclusive })
    }

    /// Makes those two. Each has the dependencies of its own register.
    #[cold]
    fn in_halves(&mut self, address: Address) -> Result<(), R::Stop> {
        let computed = self.get(address.operand());
        let number = self.runner.known(computed.number)?;
        let [low, high] = self.runner.memory().resolve_halves(address, number, self.op.may_write());
        let (low, high) = (self.admit(low, computed.taint)?, self.admit(high, computed.taint)?);
        let (whole, first) =
            (Span { pieces: low.span.pieces + high.span.pieces, ..low.span }, self.slots(0).end);
        let halves = [(low, first), (Access { is_beside_last: true, ..high }, first + low.span.pieces)];
        if let Op::Store { src, order, .. } = *self.op {
            for ((access, slot), src) in halves.into_iter().zip([src, src.high()]) {
                let stored = self.slots(0).stored(self.data(src, Width::U64), order, Bits::EMPTY);
                self.runner.write(&access, Stored { slot, ..stored })?;
            }
        } else if let Op::Load { dst, order, .. } | Op::LoadExclusive { dst, order, .. } = *self.op {
            let mut load = |(access, slot): (Access<N>, u32)| {
                let loaded = self.runner.read(&access, slot, Updates::Unsure)?;
                let taint = self.runner.order_read(&access, loaded, order)?;
                Ok::<_, R::Stop>((loaded.events, Value { number: loaded.halves[0], taint }))
            };
            let (low, high) = (load(halves[0])?, load(halves[1])?);
            self.runner.set(dst, low.1);
            self.runner.set(dst.high(), high.1);
            if matches!(self.op, Op::LoadExclusive { .. }) {
                self.runner.cursor_mut().reservation =
                    Some(Reservation { span: whole, read: low.0 | high.0 });
            }
        }
        let cursor = self.runner.cursor_mut();
        cursor.slot = first + whole.pieces;
        cursor.earlier_addresses |= computed.taint.any;
        Ok(())
    }

    /// Gives what it read, if it reads.
    #[inline]
    fn access(&mut self, access: &Access<N>, slots: &Slots) -> Result<Option<Data<R::Number, N>>, R::Stop> {
        if let Op::Store { src, width, order, .. } = *self.op {
            let stored = slots.stored(self.data(src, width), order, Bits::EMPTY);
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
                let Value { number, taint } = self.data(operand, width);
                let (old, taint) =
                    if op == RmwOp::Exchange { (number, taint) } else { (loaded.halves, taint | read) };
                let number = match width {
                    Width::U128 => self.combine_wide(old, number, |a, b| op.apply_wide(a, b, width)),
                    _ => [self.runner.combine(old[0], number[0], |a, b| op.apply(a, b, width)), 0.into()],
                };
                read | self.update(
                    access,
                    slots.stored(Value { number, taint }, store, loaded.events),
                    form,
                )?
            }
            _ => self.compare_and_swap(access, slots, loaded)?,
        };
        Ok(Some(Value { number: loaded.halves, taint }))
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
        let (expected, new, (load, store)) =
            (self.data(expected, width), self.data(new, width), form.halves(order));
        let equal = match width {
            Width::U128 => self.combine_wide(loaded.halves, expected.number, |a, b| u128::from(a == b))[0],
            _ => {
                self.runner.combine(loaded.halves[0], expected.number[0], |a, b| u64::from(a == width.cut(b)))
            }
        };
        let succeeds = self.runner.known(equal).map(|equal| equal != 0);
        let order = match succeeds {
            Ok(true) => load,
            Ok(false) => failure,
            Err(_) => Order::from_halves(load.acquires() && failure.acquires(), false),
        };
        let read = self.runner.order_read(access, loaded, order)?;
        let comparison = (read | expected.taint).picked();
        let low = self.runner.combine(equal, new.number[0], |_, b| width.cut(b));
        let mut value = Value { number: [low, new.number[1]], ..new };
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
        let stored = Stored { is_certain: succeeds.is_ok(), ..slots.stored(value, store, loaded.events) };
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
        value: Data<R::Number, N>,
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
            let stored = slots.stored(value, order, reserved.read);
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
