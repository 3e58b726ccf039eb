//! Statements as C. Every access and call gets a statement of its own, which fixes their order.

use std::fmt::{Display, Write};

use super::expression::Value;
use super::{Harness, Layer, TEST_FILE, integer_type, value_type};
use crate::program::{Fault, Width};
use crate::read::input::Span;
use crate::read::lang::{
    Body, Definition, Expr, Inlined, LocalId, Loop, Returns, Signature, Statement, StatementKind, Test,
};

/// Whose code it is.
#[derive(Clone, Copy)]
pub(super) enum Scope<'a> {
    Thread {
        test: &'a Test,
        layer: &'a Layer,
        harness: &'a dyn Harness,
    },
    /// With `own_type`, the location is not a bare integer.
    Operation {
        definition: &'a Definition,
        width: Width,
        own_type: bool,
    },
}

pub(super) struct Writer<'a> {
    body: &'a Body,
    pub scope: Scope<'a>,
    text: String,
    depth: usize,
    /// The line of the test that the next statements come from, if they are traced.
    source_line: Option<u32>,
    /// How many temporaries and labels there are.
    names: usize,
    /// Where `return` goes, and where its value does; the innermost last.
    returns: Vec<(Label, Option<String>)>,
    continues: Vec<Label>,
}

struct Label {
    name: String,
    used: bool,
}

impl<'a> Writer<'a> {
    pub(super) fn new(body: &'a Body, scope: Scope<'a>) -> Writer<'a> {
        let (returns, continues) = (Vec::new(), Vec::new());
        let text = "{\n".to_owned();
        let mut writer =
            Writer { body, scope, text, depth: 1, source_line: None, names: 0, returns, continues };
        for local in (0..body.locals.len() as u32).map(LocalId) {
            let start = match scope {
                Scope::Operation { definition, .. } if definition.expected == Some(local) => continue,
                Scope::Operation { definition, .. } if definition.value == Some(local) => {
                    Signature::of(definition.operation).parameters().pop().unwrap_or("0")
                }
                _ => "0",
            };
            let c_type = value_type(body.locals[local.index()].wide);
            writer.line(format!("{c_type} {} = {start};", writer.local(local)));
        }
        writer
    }

    pub(super) fn finish(self) -> String {
        self.text + "}\n"
    }

    /// The whole body. What it returns is assigned to `result`.
    pub(super) fn run(&mut self, result: Option<String>) {
        self.function(&self.body.statements, result);
        self.source_line = None;
    }

    pub(super) fn run_operation(&mut self, returns: Returns, width: Width) {
        let result = (returns != Returns::Nothing).then(|| self.temporary_of(width == Width::U128, "0"));
        self.run(result.clone());
        match (returns, result) {
            (Returns::Value, Some(result)) => self.line(format!("return ({}){result};", integer_type(width))),
            (_, Some(result)) => self.line(format!("return {result} != 0;")),
            (_, None) => {}
        }
    }

    pub(super) fn line(&mut self, text: impl Display) {
        if let Some(line) = self.source_line {
            let _ = writeln!(self.text, "#line {line} \"{TEST_FILE}\"");
        }
        let _ = writeln!(self.text, "{:indent$}{text}", "", indent = 4 * self.depth);
    }

    /// What follows comes from this part of the test.
    pub(super) fn locate(&mut self, span: Span) {
        if let Scope::Thread { test, harness, .. } = self.scope
            && harness.traces_lines()
        {
            self.source_line = Some(test.source.line(span));
        }
    }

    /// `head {`, what `inside` writes, and `}`.
    pub(super) fn block(&mut self, head: impl Display, inside: impl FnOnce(&mut Self)) {
        self.line(format!("{head} {{"));
        self.depth += 1;
        inside(self);
        self.depth -= 1;
        self.line("}");
    }

    /// Its lvalue. The prefix keeps it apart from keywords and from a header's macros.
    pub(super) fn local(&self, id: LocalId) -> String {
        let local = &self.body.locals[id.index()];
        match self.scope {
            _ if self.is_expected(id) => "*expected".to_owned(),
            _ if local.inlined => format!("v{}_{}", id.0, local.name),
            _ => format!("v_{}", local.name),
        }
    }

    /// Whether it is the caller's `expected`, which has the location's width.
    pub(super) fn is_expected(&self, id: LocalId) -> bool {
        matches!(self.scope, Scope::Operation { definition, .. } if definition.expected == Some(id))
    }

    pub(super) fn fresh(&mut self, kind: &str) -> String {
        self.names += 1;
        format!("{kind}_{}", self.names)
    }

    pub(super) fn is_wide(&self, expr: &Expr) -> bool {
        expr.is_wide(&self.body.locals)
    }

    pub(super) fn temporary(&mut self, value: impl Display) -> String {
        self.temporary_of(false, value)
    }

    pub(super) fn temporary_of(&mut self, wide: bool, value: impl Display) -> String {
        let name = self.fresh("t");
        self.line(format!("{} {name} = {value};", value_type(wide)));
        name
    }

    /// Inside an operation there is no harness to tell, so `LIT_CHECK` gets the fault.
    pub(super) fn check(&mut self, holds: impl Display, fault: Fault) {
        match self.scope {
            Scope::Thread { harness, .. } => self.line(harness.check(&format!("({holds})"), fault)),
            Scope::Operation { .. } => {
                self.line(format!("LIT_CHECK({holds}, {}); /* {fault} */", fault as u8))
            }
        }
    }

    pub(super) fn inlined(&mut self, call: &Inlined, wide: bool) -> Value {
        call.locals.iter().for_each(|&local| self.line(format!("{} = 0;", self.local(local))));
        let result = self.temporary_of(wide, "0");
        self.function(&call.statements, Some(result.clone()));
        Value::Fixed(result)
    }

    fn function(&mut self, statements: &[Statement], result: Option<String>) {
        let label = self.label("done");
        self.returns.push((label, result));
        match statements.split_last() {
            Some((Statement { kind: StatementKind::Return(value), span }, before)) => {
                self.statements(before);
                self.locate(*span);
                self.give(value.as_ref());
            }
            _ => self.statements(statements),
        }
        let label = self.returns.pop().map(|(label, _)| label);
        self.place_label(label);
    }

    fn give(&mut self, value: Option<&Expr>) {
        let value = value.map(|value| self.value(value));
        if let (Some(value), Some((_, Some(result)))) = (value, self.returns.last()) {
            self.line(format!("{result} = {value};"));
        }
    }

    fn statements(&mut self, statements: &[Statement]) {
        statements.iter().for_each(|statement| self.statement(statement));
    }

    fn statement(&mut self, statement: &Statement) {
        self.locate(statement.span);
        match &statement.kind {
            StatementKind::Assign(local, value) => {
                let value = self.value(value);
                self.line(format!("{} = {value};", self.local(*local)));
            }
            StatementKind::Store(place, value) => {
                let (place, value) = (self.place(place), self.value(value));
                self.locate(statement.span);
                self.line(format!("{} = {};", place.integer(), value.cut(place.width)));
            }
            StatementKind::Evaluate(value) => drop(self.value(value)),
            StatementKind::Assert(condition) => {
                let holds = self.value(condition).truth();
                self.locate(statement.span);
                self.check(holds, Fault::Assertion);
            }
            StatementKind::If { condition, then, otherwise } => {
                let condition = self.value(condition).truth();
                self.block(format!("if ({condition})"), |writer| writer.statements(then));
                if !otherwise.is_empty() {
                    self.block("else", |writer| writer.statements(otherwise));
                }
            }
            StatementKind::Loop(turn) => self.block("for (;;)", |writer| writer.turn(turn)),
            StatementKind::Break => self.line("break;"),
            StatementKind::Continue => {
                let jump = self.continues.last_mut().map(Label::jump);
                jump.into_iter().for_each(|jump| self.line(jump));
            }
            StatementKind::Return(value) => {
                self.give(value.as_ref());
                let jump = self.returns.last_mut().map(|(label, _)| label.jump());
                jump.into_iter().for_each(|jump| self.line(jump));
            }
        }
    }

    fn turn(&mut self, Loop { condition, body, step, body_first }: &Loop) {
        let test = |writer: &mut Self| {
            writer.locate(condition.span);
            let holds = writer.value(condition).truth();
            writer.line(format!("if (!({holds})) break;"));
        };
        if !body_first {
            test(self);
        }
        let label = self.label("next");
        self.continues.push(label);
        self.statements(body);
        let label = self.continues.pop();
        self.place_label(label);
        self.statements(step);
        if *body_first {
            test(self);
        }
    }

    fn label(&mut self, kind: &str) -> Label {
        Label { name: self.fresh(kind), used: false }
    }

    fn place_label(&mut self, label: Option<Label>) {
        label.filter(|label| label.used).into_iter().for_each(|label| self.line(label.name + ":;"));
    }
}

impl Label {
    fn jump(&mut self) -> String {
        self.used = true;
        format!("goto {};", self.name)
    }
}
