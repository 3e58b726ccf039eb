//! Expressions. Those made only of constants are worked out, and nothing else is: `r ^ r` is a dependency.

use super::names::Variable;
use super::{Binding, Resolved, Resolver};
use crate::read::input::Span;
use crate::read::lang::functions::wrong_arity;
use crate::read::lang::syntax::{self, ExprKind as Written};
use crate::read::lang::wide::Helper;
use crate::read::lang::{Expr, ExprKind, LocalId, fold};

/// Whether anything uses an expression's value.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Need {
    Value,
    Effect,
}

impl<'f> Resolver<'f> {
    pub(super) fn value(&mut self, expr: &'f syntax::Expr<'f>) -> Resolved<Expr> {
        self.expression(expr, Need::Value)
    }

    pub(super) fn expression(&mut self, expr: &'f syntax::Expr<'f>, need: Need) -> Resolved<Expr> {
        let kind = self.nested(expr.span, |resolver| resolver.expression_kind(expr, need))?;
        Ok(Expr { kind, span: expr.span })
    }

    fn boxed(&mut self, expr: &'f syntax::Expr<'f>) -> Resolved<Box<Expr>> {
        self.value(expr).map(Box::new)
    }

    fn branch(&mut self, expr: &'f syntax::Expr<'f>, need: Need) -> Resolved<Box<Expr>> {
        self.guarded(|resolver| resolver.expression(expr, need)).map(Box::new)
    }

    fn expression_kind(&mut self, expr: &'f syntax::Expr<'f>, need: Need) -> Resolved<ExprKind> {
        match &expr.kind {
            Written::Number(value) => Ok(ExprKind::Const(*value)),
            Written::Name(_) | Written::Index(..) => self.read(expr),
            Written::Not(operand) => Ok(ExprKind::Not(self.boxed(operand)?)),
            Written::Complement(operand) => Ok(match self.boxed(operand)? {
                operand if let ExprKind::Const(value) = operand.kind => ExprKind::Const(!value),
                operand => ExprKind::Complement(operand),
            }),
            Written::Binary(op, a, b) => {
                let (a, b) = (self.boxed(a)?, self.boxed(b)?);
                let folded = match (&a.kind, &b.kind) {
                    (ExprKind::Const(a), ExprKind::Const(b)) => fold(*op, *a, *b),
                    _ => None,
                };
                Ok(folded.map_or(ExprKind::Binary(*op, a, b), ExprKind::Const))
            }
            Written::And(a, b) => Ok(ExprKind::And(self.boxed(a)?, self.branch(b, need)?)),
            Written::Or(a, b) => Ok(ExprKind::Or(self.boxed(a)?, self.branch(b, need)?)),
            Written::Conditional(a, b, c) => {
                Ok(ExprKind::Conditional(self.boxed(a)?, self.branch(b, need)?, self.branch(c, need)?))
            }
            Written::Call { name, built_in: Some(callee), arguments }
                if !self.functions.defines(name.text) =>
            {
                self.call(*callee, *name, arguments, expr.span, need)
            }
            Written::Call { name, arguments, .. }
                if let Some(helper) =
                    Helper::called(name.text).filter(|_| !self.functions.defines(name.text)) =>
            {
                self.helper(helper, arguments, expr.span)
            }
            Written::Call { name, arguments, .. } => self.inline(*name, arguments, expr.span, need),
            Written::Assign(assignment) => self.assignment_as_value(assignment, expr.span),
            Written::Member(..) => Err(self
                .invalid(expr.span, "`thread.local` is only for `forbid`, `allow` and `observe`")
                .help("use a thread's own local by its name, and an array for each field of a structure")),
            Written::AddressOf(_) => Err(self
                .invalid(expr.span, "an address is not a value")
                .help("`&` may only start an argument; to spell a pointer, use an index into an array")),
        }
    }

    fn helper(
        &mut self,
        helper: Helper,
        arguments: &'f [syntax::Expr<'f>],
        span: Span,
    ) -> Resolved<ExprKind> {
        match (helper, arguments) {
            _ if self.own_is_wide == Some(false) => Err(self
                .invalid(span, "this operation is for at most 64 bits, so its values have no halves")
                .help("define the one for 128 bits under a name such as `read_u128(x)`")),
            (Helper::Half(half), [whole]) => Ok(ExprKind::Half(half, self.boxed(whole)?)),
            (Helper::Pair, [low, high]) => {
                self.met_wide = true;
                Ok(ExprKind::Pair(self.boxed(low)?, self.boxed(high)?))
            }
            _ => {
                let (usage, takes) = helper.usage();
                Err(wrong_arity(self.source, span, &usage, takes, arguments.len()))
            }
        }
    }

    fn read(&mut self, expr: &'f syntax::Expr<'f>) -> Resolved<ExprKind> {
        if let Written::Name(name) = expr.kind
            && let Binding::Const(value) = self.binding(name)
        {
            return Ok(ExprKind::Const(value));
        }
        match self.variable(expr)? {
            Some(Variable::Local(local)) => Ok(self.read_local(local, expr.span).kind),
            Some(Variable::Place(place)) => {
                self.require_plain(&place, expr.span, |written| format!("read({written})"))?;
                Ok(ExprKind::Load(place))
            }
            None => Err(self
                .invalid(
                    expr.span,
                    format!("`{}` is an order here, not a value", self.source.slice(expr.span)),
                )
                .help("pass it on to an `atomic_…` primitive")),
        }
    }

    pub(super) fn read_local(&mut self, local: LocalId, span: Span) -> Expr {
        self.uses[local.index()].read = true;
        Expr { kind: ExprKind::Local(local), span }
    }
}
