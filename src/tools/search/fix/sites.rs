//! The places in a test's text where a barrier can go, or where a call can be stronger or weaker.

use std::collections::BTreeMap;

use itertools::Itertools;

use super::edit::{Edit, apply};
use super::form::{Form, Kind, Orders};
use crate::engines::explore::Options;
use crate::judge::run::stop_requested;
use crate::program::{Operation, Order};
use crate::read::backend::Backend;
use crate::read::input::{Source, Span};
use crate::read::lang::{
    Call, Callee, Expr, ExprKind, Loop, Primitive, Statement, StatementKind, Subject, Test, Visited,
};

/// Operations that differ only in the order that they promise, weakest first.
const READS: &[Operation] = &[Operation::Read, Operation::ReadAcquire, Operation::ReadMembarrier];
const WRITES: &[Operation] = &[Operation::Write, Operation::WriteRelease, Operation::WriteMembarrier];
const BARRIERS: &[Operation] = &[Operation::ReadBarrier, Operation::WriteBarrier, Operation::MemoryBarrier];

/// One way that a place can read.
#[derive(Clone, Debug)]
pub(super) struct Wording {
    pub edits: Vec<Edit>,
    pub what: String,
    /// What it comes to under the backend.
    pub form: Form,
}

#[derive(Clone, Debug)]
pub(super) struct Place {
    pub line: u32,
    /// As it is now.
    pub form: Form,
    /// Each after all that are weaker.
    pub others: Vec<Wording>,
}

const NO_BARRIER: Form =
    Form { before: Order::Relaxed, kind: Kind::Fence, orders: super::form::RELAXED, after: Order::Relaxed };

/// The lists of statements directly inside a statement.
pub(super) fn blocks(statement: &Statement) -> impl Iterator<Item = &[Statement]> {
    match &statement.kind {
        StatementKind::If { then: first, otherwise: second, .. }
        | StatementKind::Loop(Loop { body: first, step: second, .. }) => Some([&first[..], &second[..]]),
        _ => None,
    }
    .into_iter()
    .flatten()
}

fn barrier_call(statement: &Statement) -> Option<&Call> {
    let StatementKind::Evaluate(Expr { kind: ExprKind::Call(call), .. }) = &statement.kind else {
        return None;
    };
    (call.callee.signature().subject == Subject::None).then_some(call)
}

/// Every list of statements, and whether it is a whole thread.
fn all_blocks(test: &Test) -> Vec<(&[Statement], bool)> {
    let mut all = Vec::new();
    for thread in &test.threads {
        all.push((&thread.body.statements[..], true));
        thread.body.walk(&mut |visited| match visited {
            Visited::Statement(statement) => all.extend(blocks(statement).map(|block| (block, false))),
            Visited::Expr(Expr { kind: ExprKind::Inlined(inlined), .. }) => {
                all.push((&inlined.statements, false))
            }
            Visited::Expr(_) => {}
        });
    }
    all
}

/// The shape of a test's code apart from its barriers, and how many of those it has.
fn outline(test: &Test) -> (Vec<Vec<std::mem::Discriminant<StatementKind>>>, usize) {
    let blocks = all_blocks(test);
    let others = |block: &[Statement]| {
        block.iter().filter(|s| barrier_call(s).is_none()).map(|s| std::mem::discriminant(&s.kind)).collect()
    };
    let barriers = blocks.iter().flat_map(|(block, _)| block.iter().filter_map(barrier_call)).count();
    (blocks.iter().map(|(block, _)| others(block)).collect(), barriers)
}

pub(super) struct Finder<'a> {
    pub test: &'a Test,
    pub backend: &'a Backend,
    /// Once they say to stop, no more places are found.
    pub options: &'a Options,
}

impl Finder<'_> {
    /// In the order of the text.
    pub(super) fn places(&self) -> Vec<Place> {
        let (mut places, mut barriers) = (BTreeMap::new(), BTreeMap::new());
        for (block, is_thread) in all_blocks(self.test) {
            for (index, statement) in block.iter().enumerate() {
                if barrier_call(statement).is_some() {
                    barriers.insert(statement.span.start, statement.span);
                }
                // Beside an existing barrier, that one is made stronger.
                let is_fence = |statement: &Statement| {
                    barrier_call(statement).is_some_and(|call| self.reworded(call, statement.span).is_some())
                };
                if is_fence(statement) {
                    continue;
                }
                if index.checked_sub(1).map_or(!is_thread, |before| !is_fence(&block[before])) {
                    places
                        .entry((statement.span.start, 0))
                        .or_insert_with(|| self.gap(statement.span, false));
                }
                let leaves = matches!(
                    statement.kind,
                    StatementKind::Break | StatementKind::Continue | StatementKind::Return(_)
                );
                if index + 1 == block.len() && !is_thread && !leaves {
                    places.entry((statement.span.end, -1)).or_insert_with(|| self.gap(statement.span, true));
                }
            }
        }
        for (call, span) in self.test.threads.iter().flat_map(|thread| thread.body.calls()) {
            places
                .entry((span.start, 1))
                .or_insert_with(|| self.call(call, span, barriers.get(&span.start).copied()));
        }
        places.into_values().flatten().collect()
    }

    fn source(&self) -> &Source {
        &self.test.source
    }

    /// Whether the edits add or remove barriers and leave all else alone. One beside the lone
    /// statement of an `if` without braces, or in the head of a `for`, does not.
    fn only_moves_barriers(&self, edits: &[Edit]) -> bool {
        if stop_requested(self.options).is_some() {
            return false;
        }
        let Ok(edited) = Test::parse(Source::new(self.source().path(), apply(self.source().text(), edits)))
        else {
            return false;
        };
        let (before, after) = (outline(self.test), outline(&edited));
        before.0 == after.0 && before.1 != after.1
    }

    fn form(&self, operation: Operation) -> Option<Form> {
        Form::of(self.backend.definition(operation)?)
    }

    /// A test that calls portable operations gets portable barriers.
    fn barriers(&self) -> Vec<(String, Form)> {
        let portable = BARRIERS
            .iter()
            .filter_map(|&barrier| Some((format!("{barrier}()"), self.form(barrier)?)))
            .collect_vec();
        if !self.test.operations().is_empty() && !portable.is_empty() {
            return portable;
        }
        let fence =
            |orders: Orders| (format!("atomic_thread_fence({})", orders.0), Form::bare(Kind::Fence, orders));
        Kind::Fence.orders().into_iter().skip(1).map(fence).collect()
    }

    fn gap(&self, statement: Span, after: bool) -> Option<Place> {
        let source = self.source();
        let wording = |(call, form): (String, Form)| {
            let edit = if after {
                Edit::after(source, statement, &call)
            } else {
                Edit::before(source, statement, &call)
            };
            let (side, code) = (
                if after { "after" } else { "before" },
                source.slice(statement).lines().next().unwrap_or_default(),
            );
            Wording {
                edits: vec![edit],
                what: format!("add {call} {side} `{}`", code.trim_end_matches([';', '{', ' '])),
                form,
            }
        };
        let others = self.barriers().into_iter().map(wording).collect_vec();
        self.only_moves_barriers(&others.first()?.edits).then(|| Place {
            line: source.line(statement),
            form: NO_BARRIER,
            others,
        })
    }

    /// `statement` is the one that the call makes up, if it is a barrier.
    fn call(&self, call: &Call, span: Span, statement: Option<Span>) -> Option<Place> {
        let mut place = self.reworded(call, span)?;
        if let Some(statement) = statement {
            let edits = vec![Edit::remove(self.source(), statement)];
            if self.only_moves_barriers(&edits) {
                let what = format!("remove {}", self.source().slice(span));
                place.others.insert(0, Wording { edits, what, form: NO_BARRIER });
            }
        }
        Some(place)
    }

    fn reworded(&self, call: &Call, span: Span) -> Option<Place> {
        let (form, others) = match call.callee {
            Callee::Operation(operation) => (self.form(operation)?, self.other_operations(call, operation)?),
            Callee::Primitive(primitive) => self.other_orders(call, primitive, span)?,
        };
        Some(Place { line: self.source().line(span), form, others })
    }

    fn other_operations(&self, call: &Call, own: Operation) -> Option<Vec<Wording>> {
        let like = if own == Operation::UnlockedWrite { Operation::Write } else { own };
        let family = [READS, WRITES, BARRIERS].into_iter().find(|family| family.contains(&like))?;
        let wording = |&other: &Operation| {
            let edits = vec![Edit::replace(call.name, other.to_string())];
            let form = self.form(other)?;
            // A backend may order more than was promised, but a test is to ask for what it needs.
            let rank = |operation| family.iter().position(|&member| member == operation);
            let agrees = if rank(other) > rank(like) {
                form.implies(&self.form(own)?)
            } else {
                self.form(own)?.implies(&form)
            };
            (agrees || family == BARRIERS).then(|| Wording {
                edits,
                what: format!("use {other} for {own}"),
                form,
            })
        };
        Some(family.iter().filter(|&&other| other != like).filter_map(wording).collect())
    }

    fn other_orders(&self, call: &Call, primitive: Primitive, span: Span) -> Option<(Form, Vec<Wording>)> {
        let kind = Kind::of(primitive)?;
        // An order that is a function's argument is spelt at the function's call, and may differ by call.
        if call
            .orders
            .iter()
            .any(|(_, word)| word.start < span.start || word.end > span.end || !self.spells_order(*word))
        {
            return None;
        }
        let order = |index: usize| call.orders.get(index).map_or(Order::Relaxed, |(order, _)| *order);
        let own = (order(0), order(1));
        let wording = |orders: Orders| {
            let edits = if call.orders.is_empty() {
                let atomic = if kind == Kind::Load { Primitive::AtomicLoad } else { Primitive::AtomicStore };
                vec![
                    Edit::replace(call.name, atomic.to_string()),
                    Edit::insert(span.end as usize - 1, format!(", {}", orders.0)),
                ]
            } else {
                let respelt = |(&(old, word), new): (&(Order, Span), Order)| {
                    Edit::replace(word, self.source().slice(word).replace(&old.to_string(), &new.to_string()))
                };
                call.orders.iter().zip([orders.0, orders.1]).map(respelt).collect()
            };
            let what = format!("make {primitive} {} (it is {})", kind.spell(orders), kind.spell(own));
            Wording { edits, what, form: Form::bare(kind, orders) }
        };

        let others =
            kind.orders().into_iter().skip(usize::from(kind == Kind::Fence)).filter(|&orders| orders != own);
        Some((Form::bare(kind, own), others.map(wording).collect()))
    }

    fn spells_order(&self, word: Span) -> bool {
        Kind::Fence.orders().iter().any(|orders| self.source().slice(word).ends_with(&orders.0.to_string()))
    }
}
