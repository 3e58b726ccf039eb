//! In words, which promises the suite checked and which a backend does not make.

use std::collections::BTreeSet;

use itertools::Itertools;
use strum::VariantArray;

use super::details::Remark;
use crate::base::text::counted;
use crate::judge::results::{Promise, Promises, Results};
use crate::program::{Operation, Order, Width};

const CHECKED: &str = "checked";
const NOT_OFFERED: &str = "not offered";

/// Each sentence once, with the backend and architectures that it is about.
pub(super) fn remarks(results: &Results) -> Vec<Remark> {
    gathered(results, |promises| sentences(promises).collect())
}

/// The same, with the operations that were checked only counted.
pub(super) fn in_brief(results: &Results) -> Vec<Remark> {
    gathered(results, |promises| {
        let brief = |(label, text)| match label {
            CHECKED if !promises.checked.is_empty() => {
                let operations = counted(promises.checked.len() as u64, "operation");
                (label, operations + &how_checked(promises))
            }
            _ => (label, text),
        };
        sentences(promises).map(brief).collect()
    })
}

fn gathered(results: &Results, sentences: impl Fn(&Promises) -> Vec<(&'static str, String)>) -> Vec<Remark> {
    let said = results.promises.iter().flat_map(|promises| {
        let sentences = sentences(promises).into_iter();
        sentences.map(move |(label, text)| ((&promises.backend, label, text), promises.arch))
    });
    let said = said.collect_vec();
    let remark = |key @ (backend, label, text): &(&String, &str, String)| {
        let arches = said.iter().filter(|(other, _)| other == key).map(|(_, arch)| arch).collect_vec();
        let every = results.promises.iter().filter(|promises| promises.backend == **backend).count();
        let is_everywhere = every > 2 && every == arches.len();
        let arches =
            if is_everywhere { format!("all {every} architectures") } else { arches.iter().join(", ") };
        Remark::new(label, &format!("{backend} on {arches}: {text}"))
    };
    said.iter().map(|(key, _)| key).unique().map(remark).collect()
}

/// With their labels.
pub(super) fn sentences(promises: &Promises) -> impl Iterator<Item = (&'static str, String)> {
    let checked = widths(&promises.checked);
    let lacking = &widths(&promises.not_offered) - &checked;
    [(CHECKED, checked_text(promises, &checked)), (NOT_OFFERED, lacking_text(promises, &checked, &lacking))]
        .into_iter()
        .filter(|(_, text)| !text.is_empty())
}

fn widths(list: &[Promise]) -> BTreeSet<Width> {
    list.iter().flat_map(|promise| promise.widths.clone()).collect()
}

fn checked_text(promises: &Promises, widths: &BTreeSet<Width>) -> String {
    if promises.checked.is_empty() {
        return "nothing".to_owned();
    }
    let kinds = promises.checked.iter().map(|promise| &promise.promise).unique().map(|kind| {
        let of_kind = promises.checked.iter().filter(|promise| promise.promise == *kind);
        let kind = kind.split(':').next().unwrap_or_default();
        format!(
            "{kind} ({})",
            names(of_kind.map(|promise| (promise.operation, &promise.widths & widths)), widths)
        )
    });
    format!("{}{}", { kinds }.join("; "), how_checked(promises))
}

fn how_checked(promises: &Promises) -> String {
    let widths = widths(&promises.checked);
    let at = if widths.is_empty() { String::new() } else { format!(". Widths: {}", spelt(&widths)) };
    let compiler = match promises.compiler {
        true => "The compiler was held to them too",
        false => "No compiler was held to them: --cc does that",
    };
    format!("{at}. {compiler}")
}

/// A width at which nothing was checked is named once, and not with each operation.
fn lacking_text(promises: &Promises, checked: &BTreeSet<Width>, lacking: &BTreeSet<Width>) -> String {
    if checked.is_empty() {
        let all = promises.not_offered.iter().map(|promise| (promise.operation, promise.widths.clone()));
        return names(all, &Width::WORDS.iter().copied().collect());
    }
    let rest = promises
        .not_offered
        .iter()
        .filter(|promise| promise.widths.is_empty() || !promise.widths.is_subset(lacking));
    let operations = names(rest.map(|promise| (promise.operation, &promise.widths & checked)), checked);
    let widths = (!lacking.is_empty()).then(|| format!("anything at {}", spelt(lacking)));
    widths.into_iter().chain(Some(operations).filter(|names| !names.is_empty())).join("; ")
}

/// Widths are given where they are not `usual`. All the updates of one order go by one name.
fn names(operations: impl Iterator<Item = (Operation, BTreeSet<Width>)>, usual: &BTreeSet<Width>) -> String {
    each_name(operations, usual).join(", ")
}

pub(super) fn each_name(
    operations: impl Iterator<Item = (Operation, BTreeSet<Width>)>,
    usual: &BTreeSet<Width>,
) -> Vec<String> {
    let operations = operations.collect_vec();
    let is_whole = |order: Order, widths: &BTreeSet<Width>| {
        let mut forms = Operation::VARIANTS.iter().filter(|form| form.weakened() == Some(order));
        forms.all(|form| operations.iter().any(|(other, its)| other == form && its == widths))
    };
    let name = |(operation, widths): &(Operation, BTreeSet<Width>)| {
        let name = match operation.weakened() {
            Some(order) if is_whole(order, widths) => format!("every _{order} update"),
            _ => operation.to_string(),
        };
        if widths.is_empty() || widths == usual { name } else { format!("{name} at {}", spelt(widths)) }
    };
    operations.iter().map(name).unique().collect()
}

fn spelt(widths: &BTreeSet<Width>) -> String {
    widths.iter().map(|width| format!("u{}", width.bits())).join("/")
}
