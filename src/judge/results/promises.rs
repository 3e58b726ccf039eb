//! Which of a backend's promises the suite checked, and which the backend does not make.

use std::collections::{BTreeMap, BTreeSet};

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::arch::Arch;
use crate::program::{Operation, Width};
use crate::read::lang::Callee;

/// What the suite's contract tests covered of one backend on one architecture.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Promises {
    pub backend: String,
    pub arch: Arch,
    /// A test of each of these reached a verdict, which may be `broken`.
    pub checked: Vec<Promise>,
    /// The backend lacks these, or only inherits them from a built-in one.
    pub not_offered: Vec<Promise>,
    /// Whether a real compiler was held to the checked ones.
    pub compiler: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Promise {
    pub operation: Operation,
    /// As `litmus list operations` words it, such as `acquire` or `full barrier`.
    pub promise: String,
    /// A flag or a barrier has none.
    pub widths: BTreeSet<Width>,
}

impl Promise {
    /// One for each operation.
    pub(crate) fn gather<Widths: IntoIterator<Item = Width>>(
        uses: impl IntoIterator<Item = (Operation, Widths)>,
    ) -> Vec<Promise> {
        let mut all: BTreeMap<Operation, BTreeSet<Width>> = BTreeMap::new();
        uses.into_iter().for_each(|(operation, widths)| all.entry(operation).or_default().extend(widths));
        let promise = |operation| Callee::Operation(operation).promise().to_owned();
        all.into_iter()
            .map(|(operation, widths)| Promise { operation, promise: promise(operation), widths })
            .collect()
    }
}

impl Promises {
    /// Adds up those of several runs.
    pub(super) fn merged<'a>(all: impl Iterator<Item = &'a Promises>) -> Vec<Promises> {
        let all = all.collect_vec();
        let add_up = |first: &Promises| {
            let same =
                || all.iter().filter(|other| (&other.backend, other.arch) == (&first.backend, first.arch));
            let union = |of: fn(&Promises) -> &Vec<Promise>| {
                let promises = same().flat_map(|promises| of(promises));
                Promise::gather(promises.map(|promise| (promise.operation, promise.widths.clone())))
            };
            Promises {
                checked: union(|promises| &promises.checked),
                not_offered: union(|promises| &promises.not_offered),
                compiler: same().any(|promises| promises.compiler),
                ..first.clone()
            }
        };
        all.iter()
            .unique_by(|promises| (&promises.backend, promises.arch))
            .map(|first| add_up(first))
            .collect()
    }
}
