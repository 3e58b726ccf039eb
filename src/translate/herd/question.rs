//! What a herd file asks: which values to show, which states to keep, and a proposition about them.

use std::ops::Range;

use itertools::Itertools;
use smallvec::SmallVec;

use super::types::Type;
use crate::program::{BinOp, Condition};

#[derive(Clone, Debug)]
pub(crate) struct Question {
    pub columns: Vec<Column>,
    /// The columns that a state shows, in herd7's order. The others are only filtered on.
    pub shown: Vec<usize>,
    pub filter: Option<Proposition>,
    pub quantifier: Quantifier,
    pub proposition: Proposition,
}

/// A register, a location, an element or a whole array.
#[derive(Clone, Debug)]
pub(crate) struct Column {
    /// Its values among the program's observed ones.
    pub slots: Range<usize>,
    pub ty: Type,
    /// Its name, if it has several values. Any other column has the name of its one.
    pub name: Option<String>,
    pub is_array: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantifier {
    Exists,
    NotExists,
    ForAll,
}

#[derive(Clone, Debug)]
pub(crate) enum Proposition {
    /// The column has these words, as the file spells them.
    Is(usize, SmallVec<[u64; 1]>),
    Same(usize, usize),
    Not(Box<Proposition>),
    All(Vec<Proposition>),
    Any(Vec<Proposition>),
    Implies(Box<[Proposition; 2]>),
}

impl Question {
    /// What a state shows of an outcome.
    pub(crate) fn shown_values(&self, outcome: &[u64]) -> Vec<u64> {
        let mut values = Vec::with_capacity(outcome.len());
        self.shown.iter().for_each(|&column| values.extend(self.columns[column].values(outcome)));
        values
    }

    /// The outcomes that settle it: those that it asks for, or that refute its `forall`.
    pub(crate) fn deciding(&self) -> Condition {
        let holds = self.proposition.condition(&self.columns);
        let decides =
            if self.quantifier == Quantifier::ForAll { Condition::Not(holds.into()) } else { holds };
        all(self.filter.iter().map(|filter| filter.condition(&self.columns)).chain([decides]))
    }
}

fn all(parts: impl Iterator<Item = Condition>) -> Condition {
    parts.tree_reduce(|a, b| Condition::And(a.into(), b.into())).unwrap_or(Condition::Const(1))
}

impl Column {
    /// As `values`, for the explorer to evaluate.
    fn terms(&self) -> impl Iterator<Item = Condition> {
        let spare = u64::from(64 - self.ty.width.bits());
        let shift =
            move |op, value: Condition| Condition::Binary(op, value.into(), Condition::Const(spare).into());
        let down = if self.ty.signed { BinOp::SignedShr } else { BinOp::Shr };
        self.slots.clone().map(move |slot| shift(down, shift(BinOp::Shl, Condition::Value(slot))))
    }

    pub(crate) fn values(&self, outcome: &[u64]) -> impl Iterator<Item = u64> {
        outcome[self.slots.clone()].iter().map(|&value| self.ty.extend(value))
    }
}

impl Proposition {
    /// As `holds`, for the explorer to evaluate.
    fn condition(&self, columns: &[Column]) -> Condition {
        let of = |part: &Proposition| part.condition(columns);
        let not = |condition: Condition| Condition::Not(condition.into());
        let equal = |(a, b): (Condition, Condition)| Condition::Binary(BinOp::Eq, a.into(), b.into());
        match self {
            Proposition::Is(column, literals) => {
                let column = &columns[*column];
                let literals = literals.iter().map(|&literal| Condition::Const(column.ty.extend(literal)));
                all(column.terms().zip(literals).map(equal))
            }
            Proposition::Same(a, b) if columns[*a].slots.len() != columns[*b].slots.len() => {
                Condition::Const(0)
            }
            Proposition::Same(a, b) => all(columns[*a].terms().zip(columns[*b].terms()).map(equal)),
            Proposition::Not(part) => not(of(part)),
            Proposition::All(parts) => all(parts.iter().map(of)),
            Proposition::Any(parts) => not(all(parts.iter().map(of).map(not))),
            Proposition::Implies(parts) => Condition::Or(not(of(&parts[0])).into(), of(&parts[1]).into()),
        }
    }

    pub(crate) fn holds(&self, columns: &[Column], outcome: &[u64]) -> bool {
        let holds = |part: &Proposition| part.holds(columns, outcome);
        match self {
            Proposition::Is(column, literals) => {
                let column = &columns[*column];
                column.values(outcome).eq(literals.iter().map(|&literal| column.ty.extend(literal)))
            }
            Proposition::Same(a, b) => columns[*a].values(outcome).eq(columns[*b].values(outcome)),
            Proposition::Not(part) => !holds(part),
            Proposition::All(parts) => parts.iter().all(holds),
            Proposition::Any(parts) => parts.iter().any(holds),
            Proposition::Implies(parts) => !holds(&parts[0]) || holds(&parts[1]),
        }
    }
}
