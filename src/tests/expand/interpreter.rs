//! Runs one thread straight from its tree, with no backend and no registers.

use crate::program::Width;
use crate::read::lang::{
    Call, Expr, ExprKind, FinalValue, Place, SharedKind, Statement, StatementKind, Test, fold,
};

/// The outcome, unless the thread fails.
pub(super) fn run(test: &Test) -> Option<Vec<u64>> {
    let body = &test.threads[0].body;
    let memory = test.shared.iter().map(|shared| shared.initial.clone()).collect();
    let mut machine = Machine { test, locals: vec![0; body.locals.len()], memory };
    machine.statements(&body.statements)?;
    let value = |what| match what {
        FinalValue::Local { local, .. } => machine.locals[local.index()],
        FinalValue::Element { location, index } => machine.memory[location.index()][index],
    };
    Some(test.observed.iter().map(|watched| value(watched.what)).collect())
}

struct Machine<'a> {
    test: &'a Test,
    locals: Vec<u64>,
    memory: Vec<Vec<u64>>,
}

#[derive(PartialEq)]
enum Next {
    Statement,
    Break,
    Continue,
    Return(u64),
}

impl Machine<'_> {
    fn statements(&mut self, statements: &[Statement]) -> Option<Next> {
        let mut steps = statements.iter().map(|statement| self.statement(statement));
        steps.find(|next| *next != Some(Next::Statement)).unwrap_or(Some(Next::Statement))
    }

    fn statement(&mut self, statement: &Statement) -> Option<Next> {
        match &statement.kind {
            StatementKind::Assign(local, value) => self.locals[local.index()] = self.value(value)?,
            StatementKind::Store(place, value) => {
                let (index, value) = (self.index(place)?, self.value(value)?);
                let (element, width) = self.element(place, index)?;
                *element = width.cut(value);
            }
            StatementKind::Evaluate(effect) => drop(self.value(effect)?),
            StatementKind::Assert(condition) => self.holds(condition)?.then_some(())?,
            StatementKind::If { condition, then, otherwise } => {
                let taken = if self.holds(condition)? { then } else { otherwise };
                return self.statements(taken);
            }
            StatementKind::Loop(repeated) => {
                let mut unconditional = repeated.body_first;
                while std::mem::take(&mut unconditional) || self.holds(&repeated.condition)? {
                    match self.statements(&repeated.body)? {
                        Next::Break => break,
                        Next::Return(value) => return Some(Next::Return(value)),
                        Next::Statement | Next::Continue => self.statements(&repeated.step)?,
                    };
                }
            }
            StatementKind::Break => return Some(Next::Break),
            StatementKind::Continue => return Some(Next::Continue),
            StatementKind::Return(value) => {
                return value.as_ref().map_or(Some(0), |value| self.value(value)).map(Next::Return);
            }
        }
        Some(Next::Statement)
    }

    fn holds(&mut self, condition: &Expr) -> Option<bool> {
        Some(self.value(condition)? != 0)
    }

    fn value(&mut self, expr: &Expr) -> Option<u64> {
        Some(match &expr.kind {
            ExprKind::Const(value) => *value,
            ExprKind::Local(local) => self.locals[local.index()],
            ExprKind::Load(place) => {
                self.index(place).and_then(|index| self.element(place, index).map(|(element, _)| *element))?
            }
            ExprKind::Not(a) => u64::from(!self.holds(a)?),
            ExprKind::Complement(a) => !self.value(a)?,
            ExprKind::Pair(..) | ExprKind::Half(..) => panic!("the random code has no wide values"),
            ExprKind::Binary(op, a, b) => fold(*op, self.value(a)?, self.value(b)?)?,
            ExprKind::And(a, b) => u64::from(self.holds(a)? && self.holds(b)?),
            ExprKind::Or(a, b) => u64::from(self.holds(a)? || self.holds(b)?),
            ExprKind::Conditional(a, b, c) => {
                self.holds(a).and_then(|holds| self.value(if holds { b } else { c }))?
            }
            ExprKind::Call(call) => self.call(call)?,
            ExprKind::Inlined(inlined) => {
                inlined.locals.iter().for_each(|local| self.locals[local.index()] = 0);
                if let Next::Return(value) = self.statements(&inlined.statements)? { value } else { 0 }
            }
        })
    }

    fn call(&mut self, call: &Call) -> Option<u64> {
        let place = call.place.as_ref()?;
        let (index, value) = (self.index(place)?, self.value(call.value.as_ref()?)?);
        let (&mut old, width) = self.element(place, index)?;
        let (value, sum) = (width.cut(value), width.cut(old.wrapping_add(value)));
        let (new, result) = match (call.callee.name(), call.expected) {
            (_, Some(expected)) if width.cut(self.locals[expected.index()]) == old => (value, 1),
            (_, Some(expected)) => {
                self.locals[expected.index()] = old;
                (old, 0)
            }
            ("write" | "exchange", _) => (value, old),
            ("fetch_add", _) => (sum, old),
            ("add_fetch", _) => (sum, sum),
            ("monotonic_advance", _) => (old.max(value), old.max(value)),
            (other, _) => panic!("the random code does not call {other}"),
        };
        *self.element(place, index)?.0 = new;
        Some(result)
    }

    fn index(&mut self, place: &Place) -> Option<u64> {
        place.index.as_ref().map_or(Some(0), |index| self.value(index))
    }

    fn element(&mut self, place: &Place, index: u64) -> Option<(&mut u64, Width)> {
        let (SharedKind::Atomic(width) | SharedKind::Plain(width)) =
            self.test.shared[place.location.index()].kind
        else {
            panic!("the random code uses no flag");
        };
        Some((self.memory[place.location.index()].get_mut(index as usize)?, width))
    }
}
