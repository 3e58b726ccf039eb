//! What a herd file asks: which values to show, which states to keep, and a proposition about them.

use std::ops::Range;

use smallvec::SmallVec;

use super::types::Type;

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
    /// The name of a whole array. Any other column has the name of its one value.
    pub array: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Quantifier {
    Exists,
    NotExists,
    ForAll,
}

#[derive(Clone, Debug)]
pub(crate) enum Proposition {
    /// The column has these values, as the file spells them.
    Is(usize, SmallVec<[u64; 1]>),
    Same(usize, usize),
    Not(Box<Proposition>),
    All(Vec<Proposition>),
    Any(Vec<Proposition>),
    Implies(Box<[Proposition; 2]>),
}

impl Column {
    pub(crate) fn values(&self, outcome: &[u64]) -> impl Iterator<Item = u64> {
        outcome[self.slots.clone()].iter().map(|&value| self.ty.extend(value))
    }
}

impl Proposition {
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
