//! Statements.

use super::expression::Need;
use super::{Resolved, Resolver};
use crate::read::lang::syntax::{self, StatementKind as Written};
use crate::read::lang::{Loop, Statement, StatementKind};

impl<'f> Resolver<'f> {
    pub(super) fn statements(&mut self, statements: &'f [syntax::Statement<'f>]) -> Resolved<Vec<Statement>> {
        let mut resolved = Vec::with_capacity(statements.len());
        for statement in statements {
            let kind = self.nested(statement.span, |resolver| resolver.statement(statement))?;
            resolved.push(Statement { kind, span: statement.span });
        }
        Ok(resolved)
    }

    fn statement(&mut self, statement: &'f syntax::Statement<'f>) -> Resolved<StatementKind> {
        match &statement.kind {
            Written::Evaluate(syntax::Expr { kind: syntax::ExprKind::Assign(assignment), span, .. }) => {
                self.assignment(assignment, *span)
            }
            Written::Evaluate(effect) => self.expression(effect, Need::Effect).map(StatementKind::Evaluate),
            Written::Assert(condition) => self.value(condition).map(StatementKind::Assert),
            Written::If { condition, then, otherwise } => self.guarded(|resolver| {
                let condition = resolver.value(condition)?;
                Ok(StatementKind::If {
                    condition,
                    then: resolver.statements(then)?,
                    otherwise: resolver.statements(otherwise)?,
                })
            }),
            Written::Loop { condition, body, step, body_first } => self.guarded(|resolver| {
                resolver.scope.loops += 1;
                let (condition, body, step) =
                    (resolver.value(condition)?, resolver.statements(body)?, resolver.statements(step)?);
                resolver.scope.loops -= 1;
                Ok(StatementKind::Loop(Loop { condition, body, step, body_first: *body_first }))
            }),
            Written::Break | Written::Continue if self.scope.loops == 0 => Err(self
                .invalid(statement.span, "there is no loop around this")
                .help("`return` leaves a function or a thread")),
            Written::Break => Ok(StatementKind::Break),
            Written::Continue => Ok(StatementKind::Continue),
            Written::Return(value) => {
                self.scope.returns_value |= value.is_some();
                Ok(StatementKind::Return(value.as_ref().map(|value| self.value(value)).transpose()?))
            }
        }
    }
}
