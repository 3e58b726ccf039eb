//! A sketch as a test: as a tree for the search, which is quick, and as YAML for the user.
//!
//! The outcome is each thread's results in order, and then the final value of each shared variable.
//! A compare-and-swap has two results: the value that it found, and whether it swapped.

use std::fmt::Write;
use std::sync::LazyLock;

use itertools::Itertools;

use super::sketch::{Act, Sketch, Step};
use crate::program::{BinOp, LocationId};
use crate::read::input::yaml::quote;
use crate::read::input::{Source, Span};
use crate::read::lang::{
    Body, Call, Callee, Expr, ExprKind, FinalValue, Local, LocalId, Place, Shared, SharedKind, Signature,
    Statement, StatementKind, Test, Thread, Watched,
};

/// What a written test says about its outcomes.
pub(super) struct Claim<'a> {
    pub name: &'a str,
    pub about: &'a str,
    pub tags: &'a [&'a str],
    /// `forbid` or `allow`, and the index and the value of each part of the outcome that it names.
    pub clause: Option<(&'a str, &'a [(usize, u64)])>,
    pub observe_all: bool,
}

/// A step with the locals that it uses.
struct Placed<'a> {
    step: &'a Step,
    /// The value read, or a compare-and-swap's `expected`.
    value: Option<usize>,
    swapped: Option<usize>,
    /// It runs if this local differs from this value.
    guard: Option<(usize, u64)>,
}

struct Layout<'a> {
    steps: Vec<Placed<'a>>,
    /// The name of each, and whether it is observed.
    locals: Vec<(String, bool)>,
}

fn variable_name(index: usize) -> String {
    ["x", "y", "z", "w"].get(index).map_or_else(|| format!("v{index}"), |name| (*name).to_owned())
}

impl Sketch {
    fn layout(&self, thread: usize) -> Layout<'_> {
        let mut layout = Layout { steps: Vec::new(), locals: Vec::new() };
        let (mut last_read, mut reads) = (None, 0);
        for step in &self.threads[thread] {
            let observed = self.observes(step);
            let mut local = |prefix: &str| {
                layout.locals.push((format!("{prefix}{reads}"), observed));
                layout.locals.len() - 1
            };
            let value = (observed || step.letter.compares()).then(|| local("r"));
            let swapped = (observed && step.letter.compares()).then(|| local("ok"));
            reads += usize::from(value.is_some());
            layout.steps.push(Placed { step, value, swapped, guard: last_read.filter(|_| step.guarded) });
            if let (true, Some(value), Some(variable)) = (observed, value, step.variable) {
                last_read = Some((value, self.variables[variable].initial));
            }
        }
        layout
    }

    pub(super) fn test(&self) -> Test {
        static NO_TEXT: LazyLock<Source> = LazyLock::new(|| Source::new("sketch.yaml", ""));
        let (mut threads, mut observed) = (Vec::new(), Vec::new());
        for thread in 0..self.threads.len() {
            let layout = self.layout(thread);
            let mut body =
                Body { locals: Vec::new(), statements: layout.steps.iter().flat_map(Placed::tree).collect() };
            for (local, (name, is_observed)) in (0..).map(LocalId).zip(layout.locals) {
                if is_observed {
                    observed.push(Watched {
                        name: format!("t{thread}.{name}"),
                        what: FinalValue::Local { thread, local, half: crate::program::Half::Low },
                    });
                }
                body.locals.push(Local {
                    name,
                    inlined: false,
                    assigned_first: false,
                    wide: false,
                    span: Span::default(),
                });
            }
            threads.push(Thread { name: format!("t{thread}"), body });
        }
        observed.extend((0..self.first_private()).map(|index| Watched {
            name: variable_name(index),
            what: FinalValue::Element { location: LocationId(index as u32), index: 0 },
        }));
        let shared = self.variables.iter().enumerate().map(|(index, variable)| Shared {
            name: variable_name(index),
            kind: self.kind(variable),
            array: false,
            initial: vec![variable.initial],
            read_only: false,
        });
        Test {
            source: NO_TEXT.clone(),
            name: "sketch".to_owned(),
            about: String::new(),
            tags: Vec::new(),
            built_in: false,
            role: Default::default(),
            shared: shared.collect(),
            threads,
            observed,
            forbid: None,
            allow: None,
        }
    }

    pub(super) fn yaml(&self, claim: &Claim) -> String {
        let mut text = format!("name: {}\nabout: {}\n", claim.name, quote(claim.about));
        text += &format!("tags: [{}]\n", claim.tags.join(", "));
        if !self.variables.is_empty() {
            text += "shared:\n";
        }
        for (index, variable) in self.variables.iter().enumerate() {
            let kind = match self.kind(variable) {
                SharedKind::Atomic(width) => format!("atomic u{}", width.bits()),
                SharedKind::Plain(width) => format!("plain u{}", width.bits()),
                SharedKind::Flag => "flag".to_owned(),
            };
            let initial =
                if variable.initial == 0 { String::new() } else { format!(" = {}", variable.initial) };
            let _ = writeln!(text, "  {}: {kind}{initial}", variable_name(index));
        }
        text += "threads:\n";
        for thread in 0..self.threads.len() {
            let layout = self.layout(thread);
            let lines = layout.steps.iter().flat_map(|placed| placed.lines(&layout.locals));
            let _ = writeln!(text, "  t{thread}: |\n{}", lines.map(|line| format!("    {line}")).join("\n"));
        }
        let observed = self.test().observed;
        if claim.observe_all {
            let _ = writeln!(text, "observe: [{}]", observed.iter().map(|watched| &watched.name).join(", "));
        }
        if let Some((key, parts)) = claim.clause {
            let mut parts =
                parts.iter().map(|&(index, value)| format!("{} == {value}", observed[index].name));
            let _ = writeln!(text, "{key}: {}", parts.join(" && "));
        }
        text
    }
}

fn expr(kind: ExprKind) -> Expr {
    Expr { kind, span: Span::default() }
}

fn statement(kind: StatementKind) -> Statement {
    Statement { kind, span: Span::default() }
}

impl Placed<'_> {
    /// The local that takes the step's own value.
    fn result(&self) -> Option<usize> {
        if self.step.letter.compares() { self.swapped } else { self.value }
    }

    fn expected(&self) -> Option<usize> {
        self.value.filter(|_| self.step.letter.compares())
    }

    fn tree(&self) -> Vec<Statement> {
        let (step, local) = (self.step, |index: usize| LocalId(index as u32));
        let place = step.variable.map(|variable| Place {
            location: LocationId(variable as u32),
            index: None,
            wide: false,
        });
        let assign = |value| match self.result() {
            Some(result) => StatementKind::Assign(local(result), expr(value)),
            None => StatementKind::Evaluate(expr(value)),
        };
        let action = match (step.letter.act, place) {
            (Act::Call(operation) | Act::Special(operation, _), place) => {
                assign(ExprKind::Call(Box::new(Call {
                    callee: Callee::Operation(operation),
                    name: Span::default(),
                    place,
                    expected: self.expected().map(local),
                    value: Signature::of(operation).value.then(|| expr(ExprKind::Const(step.value))),
                    orders: Default::default(),
                })))
            }
            (Act::PlainLoad, Some(place)) => assign(ExprKind::Load(place)),
            (Act::PlainStore, Some(place)) => StatementKind::Store(place, expr(ExprKind::Const(step.value))),
            (_, None) => return Vec::new(),
        };
        let prepare = self
            .expected()
            .map(|index| StatementKind::Assign(local(index), expr(ExprKind::Const(step.expected))));
        let then = prepare.into_iter().chain([action]).map(statement).collect();
        let Some((read, initial)) = self.guard else { return then };
        let [read, initial] =
            [ExprKind::Local(local(read)), ExprKind::Const(initial)].map(|kind| Box::new(expr(kind)));
        let condition = expr(ExprKind::Binary(BinOp::Ne, read, initial));
        vec![statement(StatementKind::If { condition, then, otherwise: Vec::new() })]
    }

    fn lines(&self, locals: &[(String, bool)]) -> Vec<String> {
        let (step, name) = (self.step, |index: usize| locals[index].0.clone());
        let variable = step.variable.map(variable_name);
        let action = match step.letter.act {
            Act::Call(operation) | Act::Special(operation, _) => {
                let value = Signature::of(operation).value.then(|| step.value.to_string());
                format!(
                    "{operation}({})",
                    [variable, self.expected().map(name), value].iter().flatten().join(", ")
                )
            }
            Act::PlainLoad => variable.unwrap_or_default(),
            Act::PlainStore => format!("{} = {}", variable.unwrap_or_default(), step.value),
        };
        let action =
            self.result().map_or(format!("{action};"), |result| format!("{} = {action};", name(result)));
        let prepare = self.expected().map(|index| format!("{} = {};", name(index), step.expected));
        let lines: Vec<String> = prepare.into_iter().chain([action]).collect();
        match self.guard {
            Some((read, initial)) => {
                vec![format!("if ({} != {initial}) {{ {} }}", name(read), lines.join(" "))]
            }
            None => lines,
        }
    }
}
