//! A condition as a herd proposition, which can only say that two things are equal.

use std::cell::OnceCell;
use std::collections::BTreeSet;

use itertools::Itertools;

use super::{WriteError, number};
use crate::base::arch::MemoryModel;
use crate::engines::explore::{Exploration, Options, explore};
use crate::program::{BinOp, Condition, Observable, Program};

/// How many combinations of values a listed condition may try.
const MAX_CASES: usize = 4096;
/// Up to here, a list of every number is still readable.
const SMALL: u64 = 64;

pub(super) struct Speller<'a> {
    program: &'a Program,
    /// What the file calls each observed value.
    names: &'a [String],
    model: MemoryModel,
    options: Options,
    explored: OnceCell<Exploration>,
}

impl<'a> Speller<'a> {
    pub(super) fn new(
        program: &'a Program,
        names: &'a [String],
        model: MemoryModel,
        options: Options,
    ) -> Speller<'a> {
        Speller { program, names, model, options, explored: OnceCell::new() }
    }

    pub(super) fn spell(&self, condition: &Condition) -> Result<String, WriteError> {
        use Condition::{And, Binary, Const, Not, Or, Value};
        Ok(match condition {
            Const(value) => (*value != 0).to_string(),
            Value(index) => format!("not ({})", self.is(*index, 0)),
            And(a, b) => format!("{} /\\ {}", self.factor(a)?, self.factor(b)?),
            Or(a, b) => format!("{} \\/ {}", self.spell(a)?, self.spell(b)?),
            Not(inner) => format!("not ({})", self.spell(inner)?),
            Binary(op @ (BinOp::Eq | BinOp::Ne), a, b)
                if let (Value(index), Const(value)) | (Const(value), Value(index)) = (&**a, &**b) =>
            {
                let equal = self.is(*index, *value);
                if *op == BinOp::Eq { equal } else { format!("not ({equal})") }
            }
            Binary(op, a, b) if let Some(cases) = self.up_to_constant(*op, a, b) => cases,
            Binary(..) => self.listed(condition)?,
        })
    }

    fn factor(&self, condition: &Condition) -> Result<String, WriteError> {
        let text = self.spell(condition)?;
        Ok(if matches!(condition, Condition::Or(..)) { format!("({text})") } else { text })
    }

    fn is(&self, index: usize, value: u64) -> String {
        let equals = |value| format!("{}={}", self.names[index], number(value));
        match self.program.observed[index].what {
            Observable::Changed { location, index } => {
                let free = equals(self.program.locations[location.index()].initial[index]);
                [free.clone(), format!("not ({free})")].get(value as usize).cloned().unwrap_or("false".into())
            }
            Observable::Memory { location, .. }
                if self.program.locations[location.index()].width.cut(value) != value =>
            {
                "false".into()
            }
            _ => equals(value),
        }
    }

    /// A comparison with a small number needs no search: it changes its answer once, at that number.
    fn up_to_constant(&self, op: BinOp, a: &Condition, b: &Condition) -> Option<String> {
        let ((&Condition::Value(index), &Condition::Const(bound))
        | (&Condition::Const(bound), &Condition::Value(index))) = (a, b)
        else {
            return None;
        };
        if !matches!(op, BinOp::Lt | BinOp::Le | BinOp::Gt | BinOp::Ge) || bound > SMALL {
            return None;
        }
        let holds = |value| if matches!(a, Condition::Value(_)) { op.apply(value, bound) } else { op.apply(bound, value) } != 0;
        let above = holds(bound + 1);
        let cases = (0..=bound).filter(|&value| holds(value) != above).map(|value| self.is(index, value));
        let cases = cases.pad_using(1, |_| "false".to_owned()).join(" \\/ ");
        Some(format!("{}({cases})", if above { "not " } else { "" }))
    }

    /// Lists the cases in which `condition` holds, among all combinations of the values that each of
    /// its names can end with.
    fn listed(&self, condition: &Condition) -> Result<String, WriteError> {
        let explored = self.explored.get_or_init(|| explore(self.program, self.model, &self.options));
        let mut indices = BTreeSet::new();
        named(condition, &mut indices);
        let domain = |&index: &usize| {
            explored.outcomes.iter().map(|it| it.values[index]).sorted().dedup().collect_vec()
        };
        let domains = indices.iter().map(domain).collect_vec();
        let count = domains.iter().try_fold(1_usize, |count, domain| count.checked_mul(domain.len()));
        if explored.cut_short.is_some() {
            return Err(WriteError::CutShort);
        }
        if explored.outcomes_cut || count.is_none_or(|count| count > MAX_CASES) {
            return Err(WriteError::Condition);
        }
        let mut outcome = vec![0; self.names.len()];
        let mut cases = Vec::new();
        for values in domains.into_iter().multi_cartesian_product() {
            indices.iter().zip(&values).for_each(|(&index, &value)| outcome[index] = value);
            if condition.holds(&outcome) {
                let case = indices.iter().map(|&index| self.is(index, outcome[index])).join(" /\\ ");
                cases.push(if case.is_empty() { "true".into() } else { case });
            }
        }
        Ok(if cases.is_empty() { "false".into() } else { format!("({})", cases.join(" \\/ ")) })
    }
}

fn named(condition: &Condition, indices: &mut BTreeSet<usize>) {
    match condition {
        Condition::Const(_) => {}
        Condition::Value(index) => _ = indices.insert(*index),
        Condition::Not(inner) => named(inner, indices),
        Condition::Binary(_, a, b) | Condition::And(a, b) | Condition::Or(a, b) => {
            named(a, indices);
            named(b, indices);
        }
    }
}
