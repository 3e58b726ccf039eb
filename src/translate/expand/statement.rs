//! Statements, as moves, stores and jumps.

use super::builder::{Builder, Built, Exit, LoopLabels};
use super::expression::Want;
use crate::program::{Fault, Op, Operand, Order};
use crate::read::lang::{Expr, Loop, Returns, Statement, StatementKind};

impl<'a> Builder<'a> {
    /// Runs statements that `return` can leave, and gives what they return.
    pub(super) fn run(
        &mut self,
        statements: &'a [Statement],
        want: Want,
        promise: Option<Returns>,
    ) -> Built<Operand> {
        let (before, last) = match statements.split_last() {
            Some((Statement { kind: StatementKind::Return(value), .. }, before)) => (before, value.as_ref()),
            _ => (statements, None),
        };
        let result = (want != Want::Nothing && returns(before)).then(|| self.destination(want));
        let exit = Exit { label: self.label(), result, promise, wide: false };
        self.exits.push(exit);
        self.statements(before)?;
        self.exits.pop();
        let value = self.returned(last, result.map_or(want, Want::In), promise)?;
        result.inspect(|result| self.copy(*result, value));
        self.place(exit.label);
        Ok(result.map_or(value, Operand::Reg))
    }

    /// The same, for a value of 128 bits.
    pub(super) fn run_wide(&mut self, statements: &'a [Statement]) -> Built<Operand> {
        let result = self.room(true);
        let exit = Exit { label: self.label(), result: Some(result), promise: None, wide: true };
        self.copy_pair(result, Operand::Const(0));
        self.exits.push(exit);
        self.statements(statements)?;
        self.exits.pop();
        self.place(exit.label);
        Ok(result.into())
    }

    fn returned(&mut self, value: Option<&'a Expr>, want: Want, promise: Option<Returns>) -> Built<Operand> {
        let Some(value) = value else { return Ok(Operand::Const(0)) };
        match (promise, self.frame.own) {
            _ if want == Want::Nothing => self.value(value, want),
            (Some(Returns::Value), Some((_, width))) => {
                let value = self.value(value, Want::Anywhere)?;
                Ok(self.cut(value, width, want))
            }
            (Some(Returns::Truth), _) => self.truth(value, true, want),
            _ => self.value(value, want),
        }
    }

    fn statements(&mut self, statements: &'a [Statement]) -> Built {
        for statement in statements {
            let first_free = self.first_free;
            self.at(statement.span);
            self.nested(|builder| builder.statement(statement))?;
            self.first_free = first_free;
        }
        Ok(())
    }

    fn statement(&mut self, statement: &'a Statement) -> Built {
        match &statement.kind {
            StatementKind::Assign(local, value) if self.frame.locals[local.index()].wide => {
                self.widen_into(self.register(*local), value)?;
            }
            StatementKind::Assign(local, value) => self.evaluate_into(self.register(*local), value)?,
            StatementKind::Store(place, value) => {
                let (address, width) = self.address(place, Some(value))?;
                let src = self.stored(value, place.wide)?;
                self.at(statement.span);
                self.emit(Op::Store { src, address, width, order: Order::Plain });
            }
            StatementKind::Evaluate(effect) => drop(self.value(effect, Want::Nothing)?),
            StatementKind::Assert(condition) => {
                let condition = self.watched(condition)?;
                self.at(statement.span);
                self.check(condition, Fault::Assertion);
            }
            StatementKind::If { condition, then, otherwise } => {
                self.conditional(condition, then, otherwise)?
            }
            StatementKind::Loop(repeated) => self.repeat(repeated)?,
            StatementKind::Break => self.jump(self.loops[self.loops.len() - 1].end),
            StatementKind::Continue => self.jump(self.loops[self.loops.len() - 1].step),
            StatementKind::Return(value)
                if let Some(&Exit { label, result: Some(result), wide: true, .. }) = self.exits.last() =>
            {
                value.as_ref().map_or(Ok(()), |value| self.widen_into(result, value))?;
                self.jump(label);
            }
            StatementKind::Return(value) => {
                let Exit { label, result, promise, .. } = self.exits[self.exits.len() - 1];
                let value = self.returned(value.as_ref(), result.map_or(Want::Nothing, Want::In), promise)?;
                result.inspect(|result| self.copy(*result, value));
                self.jump(label);
            }
        }
        Ok(())
    }

    fn conditional(
        &mut self,
        condition: &'a Expr,
        then: &'a [Statement],
        otherwise: &'a [Statement],
    ) -> Built {
        let (skip, end) = (self.label(), self.label());
        self.branch(condition, false, skip)?;
        self.statements(then)?;
        if !otherwise.is_empty() {
            self.jump(end);
        }
        self.place(skip);
        self.statements(otherwise)?;
        self.place(end);
        Ok(())
    }

    fn repeat(&mut self, Loop { condition, body, step, body_first }: &'a Loop) -> Built {
        let (top, labels) = (self.label(), LoopLabels { end: self.label(), step: self.label() });
        self.place(top);
        if !body_first {
            self.branch(condition, false, labels.end)?;
        }
        self.loops.push(labels);
        self.statements(body)?;
        self.loops.pop();
        self.place(labels.step);
        self.statements(step)?;
        self.at(condition.span);
        match body_first {
            true => self.branch(condition, true, top)?,
            false => self.jump(top),
        }
        self.place(labels.end);
        Ok(())
    }
}

fn returns(statements: &[Statement]) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StatementKind::Return(_) => true,
        StatementKind::If { then, otherwise, .. } => returns(then) || returns(otherwise),
        StatementKind::Loop(repeated) => returns(&repeated.body),
        _ => false,
    })
}
