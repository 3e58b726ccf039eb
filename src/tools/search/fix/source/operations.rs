//! What a backend's operations call in its headers.

use std::collections::{BTreeMap, BTreeSet};

use itertools::{Itertools, iproduct};
use strum::VariantArray;

use crate::base::arch::Arch;
use crate::program::{Operation, Order, Width};
use crate::read::backend::Backend;
use crate::tools::search::fix::backend::callees;

#[derive(Default)]
pub(super) struct Spellings {
    /// The words in each operation's C, and in that of the operations it is made of.
    pub words: BTreeMap<Operation, Vec<String>>,
    /// The backend's C around its includes, through which they may lead.
    pub code: String,
}

impl Spellings {
    pub(super) fn of(backend: &Backend, arches: &[Arch]) -> Spellings {
        let sections = arches.iter().map(|&arch| backend.c(arch)).collect_vec();
        let bodies = |operation| {
            iproduct!(&sections, Width::WORDS.iter().chain(&[Width::U128])).filter_map(
                move |(section, &width)| {
                    Some(
                        section
                            .spelling(operation, Some(width))?
                            .body
                            .replace("{bits}", &width.bits().to_string()),
                    )
                },
            )
        };
        let words = |operation| {
            let (mut seen, mut pending, mut text) = (BTreeSet::new(), vec![operation], String::new());
            while let Some(operation) = pending.pop() {
                if seen.insert(operation) {
                    let own = bodies(operation).join(" ");
                    pending.extend(callees(backend, operation).into_iter().filter(|_| own.is_empty()));
                    text = text + " " + &own;
                }
            }
            let words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
            words.filter(|word| !word.is_empty()).unique().map(str::to_owned).collect()
        };
        Spellings {
            words: Operation::VARIANTS.iter().map(|&operation| (operation, words(operation))).collect(),
            code: sections.iter().map(|it| format!("{}{}", it.prelude, it.code)).unique().join(""),
        }
    }
}

/// Whether its contract promises no order. A barrier in it would repair other operations at its callers' cost.
pub(super) fn is_unordered(operation: Operation) -> bool {
    use Operation::*;
    matches!(
        operation,
        Init | Read | Write | UnlockedWrite | InitFlag | UnlockedTestFlag | CompilerBarrier | SpinDelay
    ) || operation.weakened() == Some(Order::Relaxed)
}
