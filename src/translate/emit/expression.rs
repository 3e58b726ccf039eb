//! Expressions as C: statements for their effects, from left to right, and then a pure [`Value`].

use std::fmt;

use super::body::Writer;
use super::{half_of, integer_type, pair_of, value_type};
use crate::program::{BinOp, Fault, Width};
use crate::read::lang::{Expr, ExprKind};

/// A C expression without effects. It displays in a form that can be assigned to a `uint64_t`.
#[derive(Clone, Debug)]
pub(super) enum Value {
    Const(u64),
    /// A temporary, which nothing changes any more.
    Fixed(String),
    /// A `uint64_t` or a `__uint128_t` that needs no parentheses, and may name locals.
    Number(String),
    /// A comparison, without parentheses.
    Truth(String),
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Value::Const(value) if *value <= i32::MAX as u64 => write!(f, "{value}"),
            Value::Const(value) => write!(f, "{value}ull"),
            Value::Fixed(text) | Value::Number(text) | Value::Truth(text) => f.write_str(text),
        }
    }
}

impl Value {
    /// As an operand, of at least 64 bits, of any operator.
    fn operand(&self) -> String {
        match self {
            Value::Const(value) => format!("{value}ull"),
            Value::Fixed(text) | Value::Number(text) => text.clone(),
            Value::Truth(text) => format!("(uint64_t)({text})"),
        }
    }

    /// 0 or 1, without parentheses.
    pub(super) fn truth(&self) -> String {
        match self {
            Value::Truth(text) => text.clone(),
            _ => format!("{self} != 0"),
        }
    }

    pub(super) fn cut(&self, width: Width) -> String {
        match self {
            Value::Const(value) => Value::Const(width.cut(*value)).to_string(),
            _ if width >= Width::U64 => self.to_string(),
            _ => format!("({}){}", integer_type(width), self.operand()),
        }
    }
}

impl Writer<'_> {
    pub(super) fn value(&mut self, expr: &Expr) -> Value {
        let wide = self.is_wide(expr);
        match &expr.kind {
            ExprKind::Const(value) => Value::Const(*value),
            ExprKind::Local(id) if self.is_expected(*id) => {
                Value::Number(format!("({})*expected", value_type(wide)))
            }
            ExprKind::Local(id) => Value::Number(self.local(*id)),
            ExprKind::Load(place) => {
                let place = self.place(place);
                self.locate(expr.span);
                Value::Fixed(self.temporary_of(wide, place.integer()))
            }
            ExprKind::Not(operand) => Value::Truth(format!("{} == 0", self.value(operand).operand())),
            ExprKind::Complement(operand) => Value::Number(format!("(~{})", self.value(operand).operand())),
            ExprKind::Half(half, whole) => Value::Number(half_of(*half, &self.value(whole).operand())),
            ExprKind::Pair(low, high) => {
                let (low, high) = self.operands(low, high);
                Value::Number(pair_of(&low.operand(), &high.operand()))
            }
            ExprKind::Binary(op, lhs, rhs) => {
                let (left, right) = self.operands(lhs, rhs);
                self.locate(expr.span);
                self.binary(*op, &left, right)
            }
            ExprKind::And(lhs, rhs) => self.short_circuit(lhs, rhs, ""),
            ExprKind::Or(lhs, rhs) => self.short_circuit(lhs, rhs, "!"),
            ExprKind::Conditional(condition, then, otherwise) => {
                let (condition, result) = (self.value(condition).truth(), self.temporary_of(wide, 0));
                for (head, arm) in [(format!("if ({condition})"), then), ("else".to_owned(), otherwise)] {
                    self.block(head, |writer| {
                        let value = writer.value(arm);
                        writer.line(format!("{result} = {value};"));
                    });
                }
                Value::Fixed(result)
            }
            ExprKind::Call(call) => self.call(call),
            ExprKind::Inlined(call) => self.inlined(call, wide),
        }
    }

    fn operands(&mut self, lhs: &Expr, rhs: &Expr) -> (Value, Value) {
        let left = match self.value(lhs) {
            left @ Value::Number(_) if self.is_wide(lhs) && assigns(rhs) => {
                Value::Fixed(self.temporary_of(true, left))
            }
            left if assigns(rhs) => self.fix(left),
            left => left,
        };
        (left, self.value(rhs))
    }

    /// An index below `length`: 0 if it is not, after the fault has been noted.
    pub(super) fn index(&mut self, index: &Expr, length: usize) -> String {
        match self.value(index) {
            Value::Const(index) if index < length as u64 => index.to_string(),
            value => {
                let value = self.fix(value).operand();
                self.locate(index.span);
                self.check(format!("{value} < {length}"), Fault::IndexOutOfRange);
                self.temporary(format!("{value} & lit_opaque(0 - (uint64_t)({value} < {length}))"))
            }
        }
    }

    /// The value as it is now, whatever is assigned later.
    fn fix(&mut self, value: Value) -> Value {
        match value {
            Value::Const(_) | Value::Fixed(_) => value,
            _ => Value::Fixed(self.temporary(value)),
        }
    }

    /// The right side runs if the left is true, or with `!` as `sense`, if it is false.
    fn short_circuit(&mut self, lhs: &Expr, rhs: &Expr, sense: &str) -> Value {
        let left = self.value(lhs).truth();
        let result = self.temporary(left);
        self.block(format!("if ({sense}{result})"), |writer| {
            let right = writer.value(rhs).truth();
            writer.line(format!("{result} = {right};"));
        });
        Value::Fixed(result)
    }

    fn binary(&mut self, op: BinOp, left: &Value, right: Value) -> Value {
        let right = match (op, right) {
            (BinOp::Div | BinOp::Rem, right @ Value::Const(1..))
            | (BinOp::Shl | BinOp::Shr, right @ Value::Const(..64)) => right.operand(),
            (BinOp::Div | BinOp::Rem, right) => {
                let divisor = self.fix(right).operand();
                self.check(format!("{divisor} != 0"), Fault::DivisionByZero);
                format!("({divisor} | lit_opaque({divisor} == 0))")
            }
            (BinOp::Shl | BinOp::Shr, right) => {
                let count = self.fix(right).operand();
                self.check(format!("{count} < 64"), Fault::ShiftTooFar);
                format!("({count} & 63)")
            }
            (_, right) => right.operand(),
        };
        let number = |symbol| Value::Number(format!("({} {symbol} {right})", left.operand()));
        let truth = |symbol| Value::Truth(format!("{} {symbol} {right}", left.operand()));
        match op {
            BinOp::Add => number("+"),
            BinOp::Sub => number("-"),
            BinOp::Mul => number("*"),
            BinOp::Div => number("/"),
            BinOp::Rem => number("%"),
            BinOp::And => number("&"),
            BinOp::Or => number("|"),
            BinOp::Xor => number("^"),
            BinOp::Shl => number("<<"),
            BinOp::Shr => number(">>"),
            BinOp::Eq => truth("=="),
            BinOp::Ne => truth("!="),
            BinOp::Lt => truth("<"),
            BinOp::Le => truth("<="),
            BinOp::Gt => truth(">"),
            BinOp::Ge => truth(">="),
            _ => unreachable!("the language has only C's unsigned operators"),
        }
    }
}

/// Whether evaluating it may change a local.
fn assigns(expr: &Expr) -> bool {
    let mut found = false;
    expr.walk(&mut |visited| found |= visited.assigned().is_some());
    found
}
