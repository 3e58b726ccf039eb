//! Calls: an operation becomes the backend's definition of it, and a primitive one access or fence.

use super::builder::{Builder, Built, Frame, Stop};
use super::expression::Want;
use crate::program::{Address, BinOp, Chance, Fence, Op, Operand, Operation, Order, Reg, RmwForm, Width};
use crate::read::lang::{Call, Callee, Definition, Local, LocalId, Primitive, Returns, Signature};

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
            value: call
                .value
                .as_ref()
                .map_or(Ok(Operand::Const(0)), |value| self.stored(value, call.is_wide()))?,
            expected: call.expected.map(|expected| self.register(expected)),
        };
        self.at(call.name);
        match call.callee {
            Callee::Operation(operation) => self.operation(operation, arguments, want),
            Callee::Primitive(primitive) => Ok(self.primitive(primitive, call, arguments, want)),
        }
    }

    fn operation(&mut self, operation: Operation, arguments: Arguments, want: Want) -> Built<Operand> {
        let (width, returns) =
            (arguments.place.map_or(Width::U32, |(_, width)| width), Signature::of(operation).returns);
        let wide = width == Width::U128;
        let definition =
            self.backend.definition_at(operation, width).ok_or(Stop::Lacks { operation, wide })?;
        self.spend(definition.body.locals.len())?;
        let origin = self.origin;
        self.origin.operation.get_or_insert(operation);
        let frame = self.enter(definition, arguments);
        let caller = std::mem::replace(&mut self.frame, frame);
        let (statements, promise) =
            (&definition.body.statements, (!definition.returns_exactly).then_some(returns));
        let value = match returns {
            Returns::Value if wide => self.run_wide(statements)?,
            _ => self.run(statements, want, promise)?,
        };
        (self.frame, self.origin) = (caller, origin);
        Ok(value)
    }

    /// The index and the value stay in the caller's registers, unless the operation can change those.
    fn enter(&mut self, definition: &'a Definition, mut arguments: Arguments) -> Frame<'a> {
        let (expected, wide) = (arguments.expected.map(Operand::Reg), definition.wide);
        if let Some((Address::Element { index, .. }, _)) = &mut arguments.place
            && expected.is_some_and(|expected| *index == expected || wide && *index == expected.high())
        {
            *index = self.copied(*index);
        }
        if definition.assigns_value || Some(arguments.value) == expected {
            arguments.value = self.starting_as(arguments.value, wide);
        }
        let locals = &definition.body.locals;
        let slot = |(index, local): (u32, &Local)| match (Some(LocalId(index)), expected) {
            (id, Some(expected)) if id == definition.expected => expected,
            (id, _) if id == definition.value => arguments.value,
            _ if local.assigned_first || local.inlined => self.room(local.wide).into(),
            _ => self.starting_as(Operand::Const(0), local.wide),
        };
        let slots = (0..).zip(locals).map(slot).collect();
        Frame { locals, slots, own: arguments.place, uncut: [definition.expected, definition.value] }
    }

    fn starting_as(&mut self, value: Operand, wide: bool) -> Operand {
        let register = self.room(wide);
        self.assign(register, value, wide);
        register.into()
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
        let (value, form, wide) = (arguments.value, RmwForm::Single, width == Width::U128);
        // No compiler makes one access of 128 volatile bits.
        let may_tear = wide && matches!(primitive, Primitive::VolatileLoad | Primitive::VolatileStore);
        let order = |which: usize| if may_tear { Order::Plain } else { order(which) };
        if let Some(expected) = arguments.expected {
            let old = self.room(wide);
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
        let dst = if wide { self.room(true) } else { self.destination(want) };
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
        if width == Width::U128 {
            return self.after_wide_compare([old, expected].map(|low| [low, low.high()]), failed);
        }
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

    fn after_wide_compare(&mut self, [old, expected]: [[Reg; 2]; 2], failed: Option<Reg>) -> Operand {
        let equal = self.equality(BinOp::Eq, old.map(Operand::Reg), expected.map(Operand::Reg));
        let swapped =
            failed.map_or(equal, |failed| self.binary(BinOp::Gt, equal, failed.into(), Want::Anywhere));
        for (dst, old) in expected.into_iter().zip(old) {
            self.emit(Op::Select { dst, condition: swapped, then: dst.into(), otherwise: old.into() });
        }
        swapped
    }
}
