//! What is observed at the end of an execution, and conditions on it.

use super::{BinOp, LocationId, Reg};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Observed {
    /// As the user spells it: `consumer.seen`, `next[1]`.
    pub name: String,
    pub what: Observable,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Observable {
    Register {
        thread: usize,
        reg: Reg,
    },
    /// The final value of one element.
    Memory {
        location: LocationId,
        index: usize,
    },
    /// 1 if the element's final value differs from its initial one, else 0. This is how a flag is
    /// seen: it starts free, whichever value means that in the backend.
    Changed {
        location: LocationId,
        index: usize,
    },
}

/// An expression over an outcome. It holds when its value is not 0.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Condition {
    Const(u64),
    /// The observed value with this index.
    Value(usize),
    Binary(BinOp, Box<Condition>, Box<Condition>),
    And(Box<Condition>, Box<Condition>),
    Or(Box<Condition>, Box<Condition>),
    Not(Box<Condition>),
}

impl Condition {
    pub(crate) fn holds(&self, outcome: &[u64]) -> bool {
        self.value(outcome) != 0
    }

    fn value(&self, outcome: &[u64]) -> u64 {
        match self {
            Condition::Const(value) => *value,
            Condition::Value(index) => outcome[*index],
            Condition::Binary(op, a, b) => op.apply(a.value(outcome), b.value(outcome)),
            Condition::And(a, b) => u64::from(a.holds(outcome) && b.holds(outcome)),
            Condition::Or(a, b) => u64::from(a.holds(outcome) || b.holds(outcome)),
            Condition::Not(a) => u64::from(!a.holds(outcome)),
        }
    }
}
