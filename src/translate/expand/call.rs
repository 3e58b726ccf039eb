//! Calls: an operation becomes the backend's definition of it, and a primitive one access or fence.

use super::builder::{Builder, Built, Frame, Stop};
use super::expression::Want;
use crate::program::{Address, BinOp, Chance, Fence, Op, Operand, Operation, Order, Reg, RmwForm, Width};
use crate::read::lang::{Call, Callee, Definition, Local, LocalId, Primitive, Signature};

/// What a call is given, evaluated.
#[derive(Clone, Copy)]
struct Arguments {
    place: Option<(Address, Width)>,
    expected: Option<Reg>,
    value: Operand,
}

impl<'a> Builder<'a> {
    pub(super) fn call(&mut self, call: &'a Call, want: Want) -> Built<Operand> {
        let arguments = Arguments {
            place: call.place.as_ref().map(|place| self.address(place, call.value.as_ref())).transpose()?,
            value: call.value.as_ref().map_or(Ok(Operand::Const(0)), |value| self.stored(value))?,
            expected: call.expected.map(|expected| self.register(expected)),
        };
        self.at(call.name);
        match call.callee {
            Callee::Operation(operation) => self.operation(operation, arguments, want),
            Callee::Primitive(primitive) => Ok(self.primitive(primitive, call, arguments, want)),
        }
    }

    fn operation(&mut self, operation: Operation, arguments: Arguments, want: Want) -> Built<Operand> {
        let definition = self.backend.definition(operation).ok_or(Stop::Lacks(operation))?;
        self.spend(definition.body.locals.len())?;
        let origin = self.origin;
        self.origin.operation.get_or_insert(operation);
        let frame = self.enter(definition, arguments);
        let caller = std::mem::replace(&mut self.frame, frame);
        let promise = (!definition.returns_exactly).then_some(Signature::of(operation).returns);
        let value = self.run(&definition.body.statements, want, promise)?;
        (self.frame, self.origin) = (caller, origin);
        Ok(value)
    }

    /// The index and the value stay in the caller's registers, unless the operation can change those.
    fn enter(&mut self, definition: &'a Definition, mut arguments: Arguments) -> Frame<'a> {
        let expected = arguments.expected.map(Operand::Reg);
        if let Some((Address::Element { index, .. }, _)) = &mut arguments.place
            && Some(*index) == expected
        {
            *index = self.copied(*index);
        }
        if definition.assigns_value || Some(arguments.value) == expected {
            arguments.value = self.copied(arguments.value);
        }
        let locals = &definition.body.locals;
        let slot = |(index, local): (u32, &Local)| match (Some(LocalId(index)), expected) {
            (id, Some(expected)) if id == definition.expected => expected,
            (id, _) if id == definition.value => arguments.value,
            _ if local.assigned_first || local.inlined => self.temporary().into(),
            _ => self.copied(Operand::Const(0)),
        };
        let slots = (0..).zip(locals).map(slot).collect();
        Frame { locals, slots, own: arguments.place, uncut: [definition.expected, definition.value] }
    }

    fn primitive(&mut self, primitive: Primitive, call: &Call, arguments: Arguments, want: Want) -> Operand {
        let order = |which: usize| call.orders.get(which).map_or(Order::Relaxed, |(order, _)| *order);
        let Some((address, width)) = arguments.place else {
            match (primitive, order(0)) {
                (Primitive::AtomicThreadFence | Primitive::AtomicSignalFence, Order::Relaxed) => {}
                (Primitive::AtomicThreadFence, order) => self.emit(Op::Fence(Fence::Thread(order))),
                _ => self.emit(Op::Fence(Fence::Compiler)),
            }
            return Operand::Const(0);
        };
        let (value, form) = (arguments.value, RmwForm::Single);
        if let Some(expected) = arguments.expected {
            let old = self.temporary();
            let (order, failure) = (order(0), order(1));
            let attempt = Op::Cas {
                dst: Some(old),
                expected: expected.into(),
                new: value,
                address,
                width,
                order,
                failure,
                form,
            };
            let failed = if primitive == Primitive::AtomicCompareExchangeWeak {
                Some(self.weakly(attempt, Op::Load { dst: old, address, width, order: failure }))
            } else {
                self.emit(attempt);
                None
            };
            return self.after_compare(old, expected, failed, width, want);
        }
        if matches!(primitive, Primitive::AtomicStore | Primitive::VolatileStore) {
            self.emit(Op::Store { src: value, address, width, order: order(0) });
            return Operand::Const(0);
        }
        let dst = self.destination(want);
        self.emit(match primitive.rmw() {
            Some(op) => Op::Rmw { dst: Some(dst), op, operand: value, address, width, order: order(0), form },
            None => Op::Load { dst, address, width, order: order(0) },
        });
        dst.into()
    }

    /// Emits a [`WeakCompare`](crate::program::WeakCompare), and gives whether it failed spuriously.
    fn weakly(&mut self, attempt: Op, failure: Op) -> Reg {
        let (failed, spurious, done) = (self.temporary(), self.label(), self.label());
        self.emit(Op::Spurious { dst: failed, chance: Chance::Failure });
        self.jump_if(failed.into(), spurious);
        self.emit(attempt);
        self.jump(done);
        self.place(spurious);
        self.emit(failure);
        self.place(done);
        failed
    }

    /// Assigns `expected` on failure only, and without a branch, which the instruction need not have.
    fn after_compare(
        &mut self,
        old: Reg,
        expected: Reg,
        failed: Option<Reg>,
        width: Width,
        want: Want,
    ) -> Operand {
        let compared = self.cut(expected.into(), width, Want::Anywhere);
        let want = if want == Want::Nothing || want == Want::In(expected) { Want::Anywhere } else { want };
        let swapped = match failed {
            None => self.binary(BinOp::Eq, old.into(), compared, want),
            Some(failed) => {
                let equal = self.binary(BinOp::Eq, old.into(), compared, Want::Anywhere);
                self.binary(BinOp::Gt, equal, failed.into(), want)
            }
        };
        self.emit(Op::Select {
            dst: expected,
            condition: swapped,
            then: expected.into(),
            otherwise: old.into(),
        });
        swapped
    }
}
