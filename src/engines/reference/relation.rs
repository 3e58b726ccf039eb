//! Binary relations on events, with the operators that specifications use: `|`, `&`, `-`, and `*` for
//! sequence. A set of events is the identity relation on it.

use std::ops::{BitAnd, BitOr, Mul, Sub};
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Relation {
    size: usize,
    /// A row of bits per event.
    words: Rc<[u64]>,
}

impl Relation {
    pub(super) fn new(size: usize, related: impl Fn(usize, usize) -> bool) -> Relation {
        let row = size.div_ceil(64);
        let mut words = vec![0; size * row];
        for (a, b) in (0..size).flat_map(|a| (0..size).map(move |b| (a, b))) {
            words[a * row + b / 64] |= u64::from(related(a, b)) << (b % 64);
        }
        Relation { size, words: words.into() }
    }

    pub(super) fn contains(&self, a: usize, b: usize) -> bool {
        self.words[a * self.size.div_ceil(64) + b / 64] >> (b % 64) & 1 == 1
    }

    pub(super) fn inverse(&self) -> Relation {
        Relation::new(self.size, |a, b| self.contains(b, a))
    }

    /// `r?`
    pub(super) fn optional(&self) -> Relation {
        Relation::new(self.size, |a, b| a == b) | self
    }

    /// `r+`
    pub(super) fn plus(&self) -> Relation {
        let longer = self | self * self;
        if longer == *self { longer } else { longer.plus() }
    }

    /// `r*`
    pub(super) fn star(&self) -> Relation {
        self.plus().optional()
    }

    /// The set of events that something is related to.
    pub(super) fn range(&self) -> Relation {
        Relation::new(self.size, |a, b| a == b && (0..self.size).any(|from| self.contains(from, a)))
    }

    pub(super) fn is_empty(&self) -> bool {
        self.words.iter().all(|word| *word == 0)
    }

    pub(super) fn is_irreflexive(&self) -> bool {
        (0..self.size).all(|event| !self.contains(event, event))
    }

    pub(super) fn is_acyclic(&self) -> bool {
        self.plus().is_irreflexive()
    }

    fn wordwise(&self, other: &Relation, combine: fn(u64, u64) -> u64) -> Relation {
        let words = self.words.iter().zip(other.words.iter()).map(|(a, b)| combine(*a, *b)).collect();
        Relation { size: self.size, words }
    }

    fn then(&self, other: &Relation) -> Relation {
        let row = self.size.div_ceil(64);
        let mut words = vec![0; self.words.len()];
        for (index, mut middles) in self.words.iter().copied().enumerate() {
            while middles != 0 {
                let middle = index % row * 64 + middles.trailing_zeros() as usize;
                middles &= middles - 1;
                (0..row).for_each(|word| words[index / row * row + word] |= other.words[middle * row + word]);
            }
        }
        Relation { size: self.size, words: words.into() }
    }
}

/// Implements an operator for relations by value and by reference.
macro_rules! operator {
    ($Op:ident::$op:ident, $body:expr) => {
        operator!($Op::$op, $body, Relation, Relation);
        operator!($Op::$op, $body, Relation, &Relation);
        operator!($Op::$op, $body, &Relation, Relation);
        operator!($Op::$op, $body, &Relation, &Relation);
    };
    ($Op:ident::$op:ident, $body:expr, $Left:ty, $Right:ty) => {
        impl $Op<$Right> for $Left {
            type Output = Relation;

            fn $op(self, other: $Right) -> Relation {
                let body: fn(&Relation, &Relation) -> Relation = $body;
                body(&self, &other)
            }
        }
    };
}

operator!(BitOr::bitor, |a, b| a.wordwise(b, u64::bitor));
operator!(BitAnd::bitand, |a, b| a.wordwise(b, u64::bitand));
operator!(Sub::sub, |a, b| a.wordwise(b, |a, b| a & !b));
operator!(Mul::mul, Relation::then);
