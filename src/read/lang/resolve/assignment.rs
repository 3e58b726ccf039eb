//! `=`, `+=` and `++`, as statements and inside expressions.

use super::names::{Prelude, Variable};
use super::{Resolved, Resolver};
use crate::program::BinOp;
use crate::read::input::Span;
use crate::read::lang::syntax::{self, Assignment};
use crate::read::lang::{Expr, ExprKind, LocalId, Place, StatementKind};

impl<'f> Resolver<'f> {
    pub(super) fn assignment(
        &mut self,
        assignment: &'f Assignment<'f>,
        span: Span,
    ) -> Resolved<StatementKind> {
        // The value goes first, so that a local which is new after it is assigned before any read.
        let value = self.value(&assignment.value)?;
        let known_locals = self.locals.len();
        match self.target(&assignment.target)? {
            Variable::Local(local) => {
                if local.index() >= known_locals && assignment.op.is_none() && self.scope.guards == 0 {
                    self.locals[local.index()].assigned_first = true;
                }
                Ok(self.assign_local(local, assignment, value, span))
            }
            Variable::Place(place) => self.store(place, assignment, value, span),
        }
    }

    pub(super) fn assignment_as_value(
        &mut self,
        assignment: &'f Assignment<'f>,
        span: Span,
    ) -> Resolved<ExprKind> {
        let value = self.value(&assignment.value)?;
        let Variable::Local(local) = self.target(&assignment.target)? else {
            return Err(self
                .invalid(span, "only a local can be assigned inside an expression")
                .help("assign the location in a statement of its own"));
        };
        let mut prelude = Prelude::default();
        let result = match assignment.gives_old {
            true => self.hold("old", Expr { kind: ExprKind::Local(local), span }, &mut prelude),
            false => local,
        };
        prelude.push(span, self.assign_local(local, assignment, value, span));
        Ok(prelude.returning(result, span))
    }

    fn target(&mut self, target: &'f syntax::Expr<'f>) -> Resolved<Variable> {
        self.variable(target)?.ok_or_else(|| {
            self.invalid(target.span, "this cannot be assigned")
                .help("assign a local or a plain location; `==` compares")
        })
    }

    fn assign_local(
        &mut self,
        local: LocalId,
        assignment: &Assignment,
        value: Expr,
        span: Span,
    ) -> StatementKind {
        self.uses[local.index()].assigned = true;
        StatementKind::Assign(local, combine(ExprKind::Local(local), assignment, value, span))
    }

    fn store(
        &mut self,
        place: Place,
        assignment: &Assignment,
        value: Expr,
        span: Span,
    ) -> Resolved<StatementKind> {
        self.require_plain(&place, assignment.target.span, |written| match assignment.op {
            Some(BinOp::Add) => format!("fetch_add({written}, …)"),
            Some(BinOp::Sub) => format!("fetch_sub({written}, …)"),
            Some(BinOp::And) => format!("fetch_and({written}, …)"),
            Some(BinOp::Or) => format!("fetch_or({written}, …)"),
            _ => format!("write({written}, …)"),
        })?;
        if assignment.op.is_none() {
            return Ok(StatementKind::Store(place, value));
        }
        let mut prelude = Prelude::default();
        let place = self.pin_place(place, &mut prelude);
        let store =
            StatementKind::Store(place.clone(), combine(ExprKind::Load(place), assignment, value, span));
        if prelude.statements.is_empty() {
            return Ok(store);
        }
        prelude.push(span, store);
        Ok(StatementKind::Evaluate(Expr { kind: prelude.finish(), span }))
    }
}

/// The new value, given how to read the old one.
fn combine(old: ExprKind, assignment: &Assignment, value: Expr, span: Span) -> Expr {
    let Some(op) = assignment.op else { return value };
    let old = Expr { kind: old, span: assignment.target.span };
    Expr { kind: ExprKind::Binary(op, Box::new(old), Box::new(value)), span }
}
