//! Sets of the values that something might have, and conditions on them.

use itertools::Itertools;
use smallvec::SmallVec;

use crate::program::Condition;

/// Past this many values, a set is taken to hold them all.
const MOST: usize = 24;
/// The most outcomes that are tried one by one.
const MOST_OUTCOMES: usize = 4096;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Values {
    /// Sorted.
    Few(SmallVec<[u64; 4]>),
    Any,
}

impl FromIterator<u64> for Values {
    fn from_iter<I: IntoIterator<Item = u64>>(values: I) -> Values {
        let mut values: SmallVec<[u64; 4]> = values.into_iter().collect();
        values.sort_unstable();
        values.dedup();
        if values.len() > MOST { Values::Any } else { Values::Few(values) }
    }
}

impl Values {
    pub(super) fn one(value: u64) -> Values {
        Values::Few(smallvec::smallvec![value])
    }

    /// Whether it grew.
    pub(super) fn absorb(&mut self, other: &Values) -> bool {
        let union = match (&*self, other) {
            (Values::Few(own), Values::Few(other)) if other.iter().all(|value| own.contains(value)) => {
                return false;
            }
            (Values::Few(own), Values::Few(other)) => own.iter().chain(other).copied().collect(),
            (Values::Few(_), Values::Any) => Values::Any,
            (Values::Any, _) => return false,
        };
        *self = union;
        true
    }

    pub(super) fn map(&self, function: impl Fn(u64) -> u64) -> Values {
        self.combine(&Values::one(0), |value, _| function(value))
    }

    pub(super) fn combine(&self, other: &Values, function: impl Fn(u64, u64) -> u64) -> Values {
        match (self, other) {
            (Values::Few(a), Values::Few(b)) => {
                a.iter().cartesian_product(b).map(|(a, b)| function(*a, *b)).collect()
            }
            _ => Values::Any,
        }
    }

    pub(super) fn may_hold(&self) -> bool {
        *self != Values::one(0)
    }

    /// Each value as 0 or 1.
    pub(super) fn truth(&self) -> Values {
        match self {
            Values::Any => Values::from_iter([0, 1]),
            few => few.map(|value| u64::from(value != 0)),
        }
    }

    pub(super) fn describe(&self) -> Option<String> {
        let Values::Few(values) = self else { return None };
        Some(match values.split_last()? {
            (only, []) => format!("always {only}"),
            (last, others) => format!("{} or {last}", others.iter().join(", ")),
        })
    }
}

/// The observed values that a condition looks at, each once.
pub(super) fn mentioned(condition: &Condition) -> Vec<usize> {
    let (mut found, mut pending) = (Vec::new(), vec![condition]);
    while let Some(condition) = pending.pop() {
        match condition {
            Condition::Const(_) => {}
            Condition::Value(index) => found.push(*index),
            Condition::Not(a) => pending.push(a),
            Condition::Binary(_, a, b) | Condition::And(a, b) | Condition::Or(a, b) => {
                pending.extend([&**b, &**a])
            }
        }
    }
    found.into_iter().unique().collect()
}

/// False only if no choice from the sets makes the condition hold. It costs at most `budget` evaluations of a term.
pub(super) fn satisfiable(condition: &Condition, outcome: &[Values], budget: &mut usize) -> bool {
    let before = *budget;
    if !evaluate(condition, outcome, budget).may_hold() {
        return false;
    }
    let terms = before - *budget;
    let choices = mentioned(condition).into_iter().map(|index| match &outcome[index] {
        Values::Few(values) => Some(values.iter().map(move |value| (index, *value))),
        Values::Any => None,
    });
    let Some(choices) = choices.collect::<Option<Vec<_>>>() else { return true };
    let mut values = vec![0; outcome.len()];
    choices.into_iter().multi_cartesian_product().enumerate().any(|(tried, choice)| {
        choice.into_iter().for_each(|(index, value)| values[index] = value);
        *budget = budget.saturating_sub(terms);
        tried == MOST_OUTCOMES || *budget == 0 || condition.holds(&values)
    })
}

fn evaluate(condition: &Condition, outcome: &[Values], budget: &mut usize) -> Values {
    *budget = budget.saturating_sub(1);
    if *budget == 0 {
        return Values::Any;
    }
    let mut part = |part| evaluate(part, outcome, budget);
    match condition {
        Condition::Const(value) => Values::one(*value),
        Condition::Value(index) => outcome[*index].clone(),
        Condition::Binary(op, a, b) => part(a).combine(&part(b), |a, b| op.apply(a, b)),
        Condition::And(a, b) => part(a).truth().combine(&part(b).truth(), |a, b| a & b),
        Condition::Or(a, b) => part(a).truth().combine(&part(b).truth(), |a, b| a | b),
        Condition::Not(a) => part(a).truth().map(|truth| 1 - truth),
    }
}
