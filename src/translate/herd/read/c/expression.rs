//! C's expressions, evaluated from left to right. Arithmetic is in 64 bits unless an operand has
//! 128, and a value is converted when it is assigned.

use super::Function;
use crate::program::Operand::Const;
use crate::program::{Address, BinOp, Fault, Op, Operand, Order, Reg, Width};
use crate::read::input::{ErrorKind, suggestion};
use crate::translate::herd::read::cursor::Read;
use crate::translate::herd::read::registers::high_half;
use crate::translate::herd::types::Type;

#[derive(Clone, Copy)]
pub(super) struct Value {
    pub operand: Operand,
    /// The other half of a value of 128 bits.
    pub high: Option<Operand>,
    /// Of an unsigned type of 64 or 128 bits.
    pub unsigned: bool,
    /// What it points to, if it is used as a pointer.
    pub pointee: Type,
}

impl Value {
    pub(super) const fn pointer(operand: Operand, pointee: Type) -> Value {
        Value { operand, high: None, unsigned: false, pointee }
    }

    pub(super) const fn int(operand: Operand) -> Value {
        Value::pointer(operand, Type::INT)
    }

    /// `high` counts only if the type has 128 bits.
    pub(super) fn typed([low, high]: [Operand; 2], ty: Type) -> Value {
        let unsigned = ty.width == Width::U64 && !ty.signed;
        Value { high: ty.wide.then_some(high), unsigned, ..Value::int(low) }
    }

    pub(super) fn address(self) -> Address {
        Address::Pointer { base: self.operand, offset: 0 }
    }
}

/// An expression that has not been read yet, and may be assigned instead.
#[derive(Clone, Copy)]
pub(super) enum Place {
    Value(Value),
    Local {
        reg: Reg,
        ty: Type,
        pointee: Type,
    },
    /// What this points to.
    Memory(Value),
}

/// The operator, its precedence and its unsigned form. Each comes before those that it starts with.
const OPERATORS: [(&str, u8, BinOp); 18] = [
    ("||", 1, BinOp::Or),
    ("&&", 2, BinOp::And),
    ("|", 3, BinOp::Or),
    ("^", 4, BinOp::Xor),
    ("&", 5, BinOp::And),
    ("==", 6, BinOp::Eq),
    ("!=", 6, BinOp::Ne),
    ("<<", 8, BinOp::Shl),
    (">>", 8, BinOp::Shr),
    ("<=", 7, BinOp::Le),
    (">=", 7, BinOp::Ge),
    ("<", 7, BinOp::Lt),
    (">", 7, BinOp::Gt),
    ("+", 9, BinOp::Add),
    ("-", 9, BinOp::Sub),
    ("*", 10, BinOp::Mul),
    ("/", 10, BinOp::Div),
    ("%", 10, BinOp::Rem),
];

impl Function<'_, '_> {
    pub(super) fn expression(&mut self) -> Read<Value> {
        self.reader.cursor.enter()?;
        let place = self.unary()?;
        let value = if !self.reader.cursor.rest().starts_with("==") && self.eat("=") {
            let value = self.expression()?;
            self.assign(place, value).map(|()| value)?
        } else {
            let first = self.fetch(place);
            self.operators(first, 0)?
        };
        self.reader.cursor.leave();
        Ok(value)
    }

    /// Applies the operators that follow `lhs` and bind more tightly than `above`.
    fn operators(&mut self, mut lhs: Value, above: u8) -> Read<Value> {
        loop {
            let rest = self.reader.cursor.rest();
            let next =
                OPERATORS.iter().find(|(symbol, ..)| rest.starts_with(symbol) && !rest.starts_with("/*"));
            let Some(&(symbol, precedence, op)) = next.filter(|&&(_, precedence, _)| precedence > above)
            else {
                return Ok(lhs);
            };
            let start = self.reader.cursor.at();
            self.eat(symbol);
            let operand = |this: &mut Self| this.operand().and_then(|rhs| this.operators(rhs, precedence));
            lhs = if precedence <= 2 {
                let holds = self.truth(lhs);
                let result = self.compute(BinOp::Ne, holds, Const(0));
                let skip = if op == BinOp::Or { self.jump_if(lhs) } else { self.jump_unless(lhs) };
                let holds = operand(self).map(|rhs| self.truth(rhs))?;
                self.push(Op::Binary { dst: result, op: BinOp::Ne, lhs: holds, rhs: Const(0) });
                self.land(&[skip]);
                Value::int(result.into())
            } else {
                let rhs = operand(self)?;
                if matches!(op, BinOp::Div | BinOp::Rem) && lhs.high.or(rhs.high).is_some() {
                    let message = "a division of 128 bits is not modelled";
                    let error = self.reader.cursor.error(ErrorKind::Unsupported, start..start + 1, message);
                    return Err(error.help("shift or mask the value, or cast it to 64 bits first"));
                }
                self.binary(op, lhs, rhs)
            };
        }
    }

    pub(super) fn binary(&mut self, op: BinOp, lhs: Value, rhs: Value) -> Value {
        let is_shift = matches!(op, BinOp::Shl | BinOp::Shr);
        if lhs.high.is_some() || (rhs.high.is_some() && !is_shift) {
            return self.wide_binary(op, lhs, rhs);
        }
        if matches!(op, BinOp::Div | BinOp::Rem) {
            self.push(Op::Check { condition: rhs.operand, fault: Fault::DivisionByZero });
        }
        let (unsigned, a, b) = (lhs.unsigned || (rhs.unsigned && !is_shift), lhs.operand, rhs.operand);
        let (op, a, b) = match op {
            _ if unsigned => (op, a, b),
            BinOp::Lt => (BinOp::SignedLt, a, b),
            BinOp::Le => (BinOp::SignedLe, a, b),
            BinOp::Gt => (BinOp::SignedLt, b, a),
            BinOp::Ge => (BinOp::SignedLe, b, a),
            BinOp::Div => (BinOp::SignedDiv, a, b),
            BinOp::Rem => (BinOp::SignedRem, a, b),
            BinOp::Shr => (BinOp::SignedShr, a, b),
            _ => (op, a, b),
        };
        Value { operand: self.compute(op, a, b).into(), unsigned, ..lhs }
    }

    pub(super) fn temporary(&mut self) -> Reg {
        self.reader.registers.temporary()
    }

    pub(super) fn compute(&mut self, op: BinOp, lhs: Operand, rhs: Operand) -> Reg {
        let dst = self.temporary();
        self.push(Op::Binary { dst, op, lhs, rhs });
        dst
    }

    pub(super) fn not(&mut self, value: Value) -> Value {
        let holds = self.truth(value);
        Value::int(self.compute(BinOp::Eq, holds, Const(0)).into())
    }

    fn operand(&mut self) -> Read<Value> {
        self.unary().map(|place| self.fetch(place))
    }

    pub(super) fn unary(&mut self) -> Read<Place> {
        self.reader.cursor.enter()?;
        let mut place = match self.reader.cursor.peek() {
            Some(b'*') if self.eat("*") => Place::Memory(self.operand()?),
            Some(b'!') if self.eat("!") => Place::Value(self.operand().map(|value| self.not(value))?),
            Some(b'-') if self.eat("-") => self.prefixed(BinOp::Sub, 0)?,
            Some(b'~') if self.eat("~") => self.prefixed(BinOp::Xor, u64::MAX)?,
            Some(b'(') if self.eat("(") => self.parenthesis()?,
            Some(b'0'..=b'9') => {
                let number = self.reader.cursor.number()?;
                Place::Value(Value { unsigned: i64::try_from(number).is_err(), ..Value::int(Const(number)) })
            }
            _ => self.named()?,
        };
        while self.eat("[") {
            let (array, index) = (self.fetch(place), self.expression()?);
            let offset = self.binary(BinOp::Mul, index, Value::int(Const(array.pointee.bytes())));
            place = Place::Memory(self.binary(BinOp::Add, array, offset));
            self.expect("]")?;
        }
        self.reader.cursor.leave();
        Ok(place)
    }

    fn prefixed(&mut self, op: BinOp, lhs: u64) -> Read<Place> {
        self.operand().map(|value| Place::Value(self.binary(op, Value::int(Const(lhs)), value)))
    }

    /// A cast, or an expression in parentheses.
    fn parenthesis(&mut self) -> Read<Place> {
        let Some((base, stars)) = self.reader.declared_type() else {
            let value = self.expression()?;
            return self.expect(")").map(|()| Place::Value(value));
        };
        self.expect(")")?;
        let value = self.operand()?;
        Ok(Place::Value(match stars {
            0 => self.converted(value, base),
            _ => Value::pointer(value.operand, self.reader.with_stars(base, stars - 1)),
        }))
    }

    fn named(&mut self) -> Read<Place> {
        let start = self.reader.cursor.at();
        let name = self.reader.cursor.name("an expression")?;
        let span = self.reader.cursor.since(start);
        if self.eat("(") {
            return self.call(name, span).map(Place::Value);
        }
        let rest = self.reader.cursor.rest();
        let assigned = rest.starts_with('=') && !rest.starts_with("==");
        match (self.names.get(name), name) {
            (Some(&place), _) => Ok(place),
            (None, "true" | "false" | "NULL") => Ok(Place::Value(Value::int(Const((name == "true").into())))),
            _ if assigned || self.reader.registers.find_local(self.thread, name).is_some() => {
                self.declare(name, Type::INT, 0, start)
            }
            _ => {
                let message = format!("`{name}` is neither a parameter nor a local of this thread");
                let mut known: Vec<&str> = self.names.keys().copied().collect();
                known.sort_unstable();
                Err(self
                    .reader
                    .cursor
                    .error(ErrorKind::UnknownName, span, message)
                    .help(suggestion(name, known)))
            }
        }
    }

    pub(super) fn converted(&mut self, value: Value, ty: Type) -> Value {
        if ty.wide {
            return Value::typed(self.halves(value), ty);
        }
        let dst = self.temporary();
        self.push(Op::Extend { dst, src: value.operand, width: ty.width, signed: ty.signed });
        Value::typed([dst.into(), Const(0)], ty)
    }

    pub(super) fn load(&mut self, pointer: Value, order: Order) -> Value {
        let dst = self.destination(pointer.pointee);
        self.push(Op::Load { dst, address: pointer.address(), width: pointer.pointee.whole(), order });
        self.loaded(dst, pointer.pointee)
    }

    pub(super) fn store(&mut self, pointer: Value, value: Value, order: Order) {
        let src = self.data(value, pointer.pointee);
        self.push(Op::Store { src, address: pointer.address(), width: pointer.pointee.whole(), order });
    }

    pub(super) fn fetch(&mut self, place: Place) -> Value {
        match place {
            Place::Value(value) => value,
            Place::Local { reg, ty, pointee } => {
                Value { pointee, ..Value::typed([reg, high_half(reg)].map(Operand::Reg), ty) }
            }
            Place::Memory(pointer) => self.load(pointer, Order::Plain),
        }
    }

    pub(super) fn assign(&mut self, place: Place, value: Value) -> Read<()> {
        match place {
            Place::Local { reg, ty: Type { wide: true, .. }, .. } => {
                let [low, high] = self.halves(value);
                self.push(Op::Move { dst: reg, src: low });
                self.push(Op::Move { dst: high_half(reg), src: high });
            }
            Place::Local { reg, ty, .. } => {
                self.push(Op::Extend { dst: reg, src: value.operand, width: ty.width, signed: ty.signed });
            }
            Place::Memory(pointer) => self.store(pointer, value, Order::Plain),
            Place::Value(_) => {
                let error =
                    self.reader.cursor.error_here(ErrorKind::Invalid, "the left of `=` cannot be assigned");
                return Err(error.help("assign a local, or a location through its pointer: `*x = 1`"));
            }
        }
        Ok(())
    }
}
