//! The functions of `<stdatomic.h>`.

use std::ops::Range;

use super::Function;
use super::expression::{Place, Value};
use crate::program::Operand::Const;
use crate::program::{BinOp, Chance, Fence, Op, Order, RmwForm, RmwOp};
use crate::read::input::ErrorKind;
use crate::translate::herd::read::cursor::Read;

const NOTHING: Value = Value::int(Const(0));

impl Function<'_, '_> {
    /// A call, after its `(`.
    pub(super) fn call(&mut self, name: &str, span: Range<usize>) -> Read<Value> {
        let (stem, explicit) = name.strip_suffix("_explicit").map_or((name, false), |stem| (stem, true));
        let value = match stem {
            "atomic_thread_fence" => {
                let order = self.order()?;
                if order != Order::Relaxed {
                    self.push(Op::Fence(Fence::Thread(order)));
                }
                NOTHING
            }
            "atomic_signal_fence" => self.order().map(|_| NOTHING)?,
            "atomic_load" => {
                let (pointer, order) = (self.expression()?, self.next_order(explicit)?);
                self.load(pointer, order)
            }
            "atomic_store" | "atomic_init" => {
                let (pointer, value, order) =
                    (self.expression()?, self.next_argument()?, self.next_order(explicit)?);
                self.store(pointer, value, if stem == "atomic_init" { Order::Plain } else { order });
                NOTHING
            }
            "atomic_exchange" => self.update(RmwOp::Exchange, explicit)?,
            "atomic_fetch_add" => self.update(RmwOp::Add, explicit)?,
            "atomic_fetch_sub" => self.update(RmwOp::Sub, explicit)?,
            "atomic_fetch_and" => self.update(RmwOp::And, explicit)?,
            "atomic_fetch_or" => self.update(RmwOp::Or, explicit)?,
            "atomic_fetch_xor" => self.update(RmwOp::Xor, explicit)?,
            "atomic_compare_exchange_strong" => self.compare_exchange(false, explicit)?,
            "atomic_compare_exchange_weak" => self.compare_exchange(true, explicit)?,
            _ => {
                let error = self.reader.cursor.error(
                    ErrorKind::Unsupported,
                    span,
                    format!("unknown function `{name}`"),
                );
                return Err(
                    error.help("a C test is run under RC11, and calls the functions of <stdatomic.h>")
                );
            }
        };
        self.expect(")").map(|()| value)
    }

    fn next_argument(&mut self) -> Read<Value> {
        self.expect(",").and_then(|()| self.expression())
    }

    fn next_order(&mut self, explicit: bool) -> Read<Order> {
        if explicit { self.expect(",").and_then(|()| self.order()) } else { Ok(Order::SeqCst) }
    }

    fn order(&mut self) -> Read<Order> {
        let word = self.reader.cursor.peek_word();
        let order = match word.strip_prefix("memory_order_") {
            Some("relaxed") => Order::Relaxed,
            Some("acquire") => Order::Acquire,
            Some("release") => Order::Release,
            Some("acq_rel") => Order::AcqRel,
            Some("seq_cst") => Order::SeqCst,
            Some("consume") => {
                let error =
                    self.reader.cursor.error_here(ErrorKind::Unsupported, "RC11 has no consume order");
                return Err(error.help("use `memory_order_acquire`, as compilers do"));
            }
            _ => return Err(self.reader.cursor.expected("an order such as `memory_order_relaxed`")),
        };
        self.eat(word);
        Ok(order)
    }

    fn update(&mut self, op: RmwOp, explicit: bool) -> Read<Value> {
        let (pointer, operand, order) =
            (self.expression()?, self.next_argument()?, self.next_order(explicit)?);
        let (ty, address) = (pointer.pointee, pointer.address());
        let (old, operand, width) = (self.destination(ty), self.data(operand, ty), ty.whole());
        self.push(Op::Rmw { dst: Some(old), op, operand, address, width, order, form: RmwForm::Single });
        Ok(self.loaded(old, ty))
    }

    /// The expected value is in a location, as herd7 has it, or in a local: `&r0`.
    fn compare_exchange(&mut self, weak: bool, explicit: bool) -> Read<Value> {
        let pointer = self.expression()?;
        self.expect(",")?;
        let place = if self.eat("&") { self.unary()? } else { Place::Memory(self.expression()?) };
        let (new, order, failure) =
            (self.next_argument()?, self.next_order(explicit)?, self.next_order(explicit)?);
        let (ty, address, width) = (pointer.pointee, pointer.address(), pointer.pointee.whole());
        let wanted = self.fetch(place);
        let wanted = self.converted(wanted, ty);
        let (expected, new) = (self.data(wanted, ty), self.data(new, ty));
        let (old, succeeded) = (self.destination(ty), self.temporary());
        let mut failed = Vec::new();
        if weak {
            let spurious = self.temporary();
            self.push(Op::Spurious { dst: spurious, chance: Chance::Failure });
            let attempt = self.jump_unless(Value::int(spurious.into()));
            self.push(Op::Load { dst: old, address, width, order: failure });
            self.push(Op::Move { dst: succeeded, src: Const(0) });
            failed.push(self.jump());
            self.land(&[attempt]);
        }
        self.push(Op::Cas {
            dst: Some(old),
            expected,
            new,
            address,
            width,
            order,
            failure,
            form: RmwForm::Single,
        });
        let found = self.loaded(old, ty);
        let equal = self.binary(BinOp::Eq, found, wanted);
        self.push(Op::Move { dst: succeeded, src: equal.operand });
        let done = self.jump_if(Value::int(succeeded.into()));
        self.land(&failed);
        let found = self.loaded(old, ty);
        self.assign(place, found)?;
        self.land(&[done]);
        Ok(Value::int(succeeded.into()))
    }
}
