//! Expressions, from left to right. Every dependency and branch that is written is kept.

use super::builder::{Builder, Built, Label};
use crate::program::{Address, BinOp, Fault, Half, Op, Operand, Order, Reg, Width};
use crate::read::lang::{Expr, ExprKind, Inlined, Local, Place, Visited, fault, fold};

/// Where a value is wanted.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Want {
    Nothing,
    Anywhere,
    /// Best in this register, which only the last instruction on each path may write.
    In(Reg),
}

const ZERO: Operand = Operand::Const(0);

impl<'a> Builder<'a> {
    pub(super) fn destination(&mut self, want: Want) -> Reg {
        match want {
            Want::In(register) => register,
            Want::Nothing | Want::Anywhere => self.temporary(),
        }
    }

    pub(super) fn evaluate_into(&mut self, register: Reg, expr: &'a Expr) -> Built {
        let value = self.value(expr, Want::In(register))?;
        self.copy(register, value);
        Ok(())
    }

    /// A wide value is a pair of registers or a constant. Taken as one operand, it is cut to 64 bits.
    pub(super) fn value(&mut self, expr: &'a Expr, want: Want) -> Built<Operand> {
        self.nested(|builder| builder.evaluate(expr, want))
    }

    fn evaluate(&mut self, expr: &'a Expr, want: Want) -> Built<Operand> {
        let wide = self.is_wide(expr);
        match &expr.kind {
            ExprKind::Const(value) => Ok(Operand::Const(*value)),
            ExprKind::Pair(low, high) => {
                let (low, high) = self.operands(low, high)?;
                Ok(self.pair([low, high]))
            }
            ExprKind::Half(half, whole) => {
                let whole = self.widened(whole)?;
                Ok(if *half == Half::Low { whole } else { whole.high() })
            }
            ExprKind::Complement(operand) => {
                let (value, ones) = (self.value(operand, Want::Anywhere)?, Operand::Const(u64::MAX));
                self.at(expr.span);
                Ok(match wide {
                    true => self.halfwise(BinOp::Xor, [value, value.high()], [ones; 2]),
                    false => self.binary(BinOp::Xor, value, ones, want),
                })
            }
            ExprKind::Binary(op, a, b) if self.is_wide(a) || self.is_wide(b) => self.wide_binary(*op, a, b),
            ExprKind::Conditional(condition, then, otherwise) if wide => {
                let want = Want::In(self.room(true));
                self.choose(condition, want, |builder, dst, holds| {
                    builder.widen_into(dst, if holds { then } else { otherwise })
                })
            }
            ExprKind::Local(local) => {
                let slot = self.frame.slots[local.index()];
                let uncut = self.frame.own.filter(|_| self.frame.uncut.contains(&Some(*local)));
                Ok(uncut.map_or(slot, |(_, width)| self.cut(slot, width, want)))
            }
            ExprKind::Load(place) => {
                let (address, width) = self.address(place, None)?;
                let dst = if wide { self.room(true) } else { self.destination(want) };
                self.at(expr.span);
                self.emit(Op::Load { dst, address, width, order: Order::Plain });
                Ok(dst.into())
            }
            ExprKind::Not(operand) => self.truth(operand, false, want),
            ExprKind::Binary(op, a, b) => {
                let (a, b) = self.operands(a, b)?;
                self.at(expr.span);
                Ok(self.checked(*op, a, b, want))
            }
            ExprKind::And(..) | ExprKind::Or(..) => self.choose(expr, want, |builder, dst, holds| {
                builder.copy(dst, Operand::Const(holds.into()));
                Ok(())
            }),
            ExprKind::Conditional(condition, then, otherwise) => {
                self.choose(condition, want, |builder, dst, holds| {
                    builder.evaluate_into(dst, if holds { then } else { otherwise })
                })
            }
            ExprKind::Call(call) => self.call(call, want),
            ExprKind::Inlined(inlined) => self.inlined(inlined, want, wide),
        }
    }

    fn inlined(&mut self, inlined: &'a Inlined, want: Want, wide: bool) -> Built<Operand> {
        self.spend(inlined.locals.len())?;
        for local in &inlined.locals {
            let Local { assigned_first, wide, .. } = self.frame.locals[local.index()];
            if !assigned_first {
                self.assign(self.register(*local), ZERO, wide);
            }
        }
        let caller = self.origin;
        let statements = &inlined.statements;
        let value = if wide { self.run_wide(statements)? } else { self.run(statements, want, None)? };
        self.origin = caller;
        Ok(value)
    }

    /// Branches on a condition, and lets each side fill the same register.
    fn choose(
        &mut self,
        condition: &'a Expr,
        want: Want,
        side: impl Fn(&mut Self, Reg, bool) -> Built,
    ) -> Built<Operand> {
        let (dst, otherwise, end) = (self.destination(want), self.label(), self.label());
        self.branch(condition, false, otherwise)?;
        side(self, dst, true)?;
        self.jump(end);
        self.place(otherwise);
        side(self, dst, false)?;
        self.place(end);
        Ok(dst.into())
    }

    /// Jumps if the condition's truth is `when`.
    pub(super) fn branch(&mut self, condition: &'a Expr, when: bool, target: Label) -> Built {
        self.nested(|builder| match (&condition.kind, when) {
            (ExprKind::Not(operand), _) => builder.branch(operand, !when, target),
            (ExprKind::And(a, b), false) | (ExprKind::Or(a, b), true) => {
                builder.branch(a, when, target)?;
                builder.branch(b, when, target)
            }
            (ExprKind::And(a, b), true) | (ExprKind::Or(a, b), false) => {
                let settled = builder.label();
                builder.branch(a, !when, settled)?;
                builder.branch(b, when, target)?;
                builder.place(settled);
                Ok(())
            }
            _ => {
                let holds = match when {
                    true => builder.tested(condition)?,
                    false => builder.truth(condition, false, Want::Anywhere)?,
                };
                builder.at(condition.span);
                builder.jump_if(holds, target);
                Ok(())
            }
        })
    }

    /// 1 if the expression's truth is `when`, and else 0.
    pub(super) fn truth(&mut self, expr: &'a Expr, when: bool, want: Want) -> Built<Operand> {
        if when && expr.is_truth() {
            return self.value(expr, want);
        }
        if let ExprKind::Binary(op, a, b) = &expr.kind
            && let Some(opposite) = opposite(*op)
        {
            if self.is_wide(a) || self.is_wide(b) {
                return self.wide_binary(opposite, a, b);
            }
            let (a, b) = self.operands(a, b)?;
            return Ok(self.binary(opposite, a, b, want));
        }
        let value = self.tested(expr)?;
        Ok(self.binary(if when { BinOp::Ne } else { BinOp::Eq }, value, ZERO, want))
    }

    /// An assertion's condition. It branches only where it must, so that watching a value orders nothing.
    pub(super) fn watched(&mut self, condition: &'a Expr) -> Built<Operand> {
        self.nested(|builder| {
            let (op, a, b) = match &condition.kind {
                ExprKind::And(a, b) if is_pure(b) => (BinOp::And, a, b),
                ExprKind::Or(a, b) if is_pure(b) => (BinOp::Or, a, b),
                ExprKind::Not(operand) => {
                    let value = builder.watched(operand)?;
                    return Ok(builder.binary(BinOp::Eq, value, ZERO, Want::Anywhere));
                }
                _ => return builder.truth(condition, true, Want::Anywhere),
            };
            let (a, b) = (builder.watched(a)?, builder.watched(b)?);
            Ok(builder.binary(op, a, b, Want::Anywhere))
        })
    }

    fn operands(&mut self, a: &'a Expr, b: &'a Expr) -> Built<(Operand, Operand)> {
        let a = self.value(a, Want::Anywhere)?;
        Ok((self.kept_across(a, b), self.value(b, Want::Anywhere)?))
    }

    /// A value as it is now, even if it is a local that `later` assigns.
    fn kept_across(&mut self, value: Operand, later: &Expr) -> Operand {
        if matches!(value, Operand::Reg(_)) && assigns(later) { self.copied(value) } else { value }
    }

    /// `later` is evaluated between the index and the access.
    pub(super) fn address(&mut self, place: &'a Place, later: Option<&Expr>) -> Built<(Address, Width)> {
        if let Some(own) = self.frame.own {
            return Ok(own);
        }
        let index = place.index.as_deref().map_or(Ok(ZERO), |index| self.value(index, Want::Anywhere))?;
        let index = later.map_or(index, |later| self.kept_across(index, later));
        let width = if place.wide { Width::U128 } else { self.locations[place.location.index()].width };
        Ok((Address::Element { location: place.location, index }, width))
    }

    /// A value on its way to memory, where it is cut anyway.
    pub(super) fn stored(&mut self, value: &'a Expr, wide: bool) -> Built<Operand> {
        match value.kind {
            _ if wide => self.widened(value),
            ExprKind::Local(local) => Ok(self.frame.slots[local.index()]),
            _ => self.value(value, Want::Anywhere),
        }
    }

    pub(super) fn cut(&mut self, src: Operand, width: Width, want: Want) -> Operand {
        match src {
            Operand::Const(value) => Operand::Const(width.cut(value)),
            Operand::Reg(_) if width >= Width::U64 => src,
            Operand::Reg(_) => {
                let dst = self.destination(want);
                self.emit(Op::Extend { dst, src, width, signed: false });
                dst.into()
            }
        }
    }

    fn checked(&mut self, op: BinOp, lhs: Operand, rhs: Operand, want: Want) -> Operand {
        match op {
            BinOp::Div | BinOp::Rem => self.check(rhs, Fault::DivisionByZero),
            BinOp::Shl | BinOp::Shr => {
                let in_range = self.binary(BinOp::Lt, rhs, Operand::Const(u64::BITS.into()), Want::Anywhere);
                self.check(in_range, Fault::ShiftTooFar);
            }
            _ => {}
        }
        self.binary(op, lhs, rhs, want)
    }

    pub(super) fn check(&mut self, condition: Operand, fault: Fault) {
        if !matches!(condition, Operand::Const(1..)) {
            self.emit(Op::Check { condition, fault });
        }
    }

    pub(super) fn binary(&mut self, op: BinOp, lhs: Operand, rhs: Operand, want: Want) -> Operand {
        match (lhs, rhs) {
            _ if want == Want::Nothing => ZERO,
            (Operand::Const(a), Operand::Const(b)) => Operand::Const(fold(op, a, b).unwrap_or(0)),
            _ => {
                let dst = self.destination(want);
                self.emit(Op::Binary { dst, op, lhs, rhs });
                dst.into()
            }
        }
    }
}

/// The comparison that holds when this one does not.
fn opposite(op: BinOp) -> Option<BinOp> {
    let pairs = [(BinOp::Eq, BinOp::Ne), (BinOp::Lt, BinOp::Ge), (BinOp::Gt, BinOp::Le)];
    pairs.into_iter().find_map(|(a, b)| (op == a).then_some(b).or((op == b).then_some(a)))
}

/// Whether evaluating it may change a local.
pub(super) fn assigns(expr: &Expr) -> bool {
    contains(expr, |visited| visited.assigned().is_some())
}

fn contains(expr: &Expr, wanted: impl Fn(Visited) -> bool) -> bool {
    let mut found = false;
    expr.walk(&mut |visited| found |= wanted(visited));
    found
}

/// Evaluating it when it is not needed changes nothing.
fn is_pure(expr: &Expr) -> bool {
    !contains(expr, |visited| match visited {
        Visited::Expr(Expr { kind: ExprKind::Binary(op, _, right), .. }) => match right.kind {
            ExprKind::Const(right) => fault(*op, right).is_some(),
            _ => crate::read::lang::can_fail(*op),
        },
        Visited::Expr(Expr { kind, .. }) => {
            matches!(kind, ExprKind::Load(_) | ExprKind::Call(_) | ExprKind::Inlined(_))
        }
        Visited::Statement(_) => true,
    })
}
