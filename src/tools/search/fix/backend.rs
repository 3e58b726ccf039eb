//! A backend as sites: for each operation, the fence before, the order and the fence after.

use std::collections::BTreeSet;

use itertools::Itertools;
use strum::VariantArray;

use super::form::{Form, Kind, RELAXED, both_imply};
use super::operations::{Keep, definition, kind};
use super::report::{Answer, Change, Repair, Subject, repair};
use super::solver::{Problem, Site};
use super::{Costs, Settings};
use crate::base::error::Error;
use crate::program::{Operation, Program, Width};
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::input::yaml::quote;
use crate::read::lang::{Callee, Test};
use crate::translate::emit;
use crate::translate::expand::{ExpandError, expand};

const ONLY_NARROW: &str = "`fix` does not choose the orders of a backend's operations for 128 bits";

/// An operation whose form is to be chosen. An access has three sites from `first_site`, a barrier one.
struct Tuned {
    operation: Operation,
    kind: Kind,
    first_site: usize,
}

impl Tuned {
    fn site_kinds(&self) -> Vec<Kind> {
        if self.kind == Kind::Fence { vec![Kind::Fence] } else { vec![self.kind, Kind::Fence, Kind::Fence] }
    }

    fn form(&self, picks: &[u8]) -> Form {
        let kinds = self.site_kinds();
        let orders = |site: usize| {
            kinds.get(site).map_or(RELAXED, |kind| kind.orders()[usize::from(picks[self.first_site + site])])
        };
        Form { before: orders(1).0, kind: self.kind, orders: orders(0), after: orders(2).0 }
    }
}

struct Tuning<'a> {
    base: &'a Backend,
    /// How the fixed backend's file names the base.
    extends: &'a str,
    name: &'a str,
    pinned: Vec<(Operation, Form)>,
    tuned: Vec<Tuned>,
    sites: Vec<Site>,
    tests: Vec<&'a Test>,
    sites_of_tests: Vec<Vec<usize>>,
    costs: &'a Costs,
}

/// The operations that a test comes to through `backend`, short of those that are `replaced`.
fn reached(test: &Test, backend: &Backend, replaced: impl Fn(Operation) -> bool) -> BTreeSet<Operation> {
    let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(test.operations()));
    while let Some(operation) = pending.pop() {
        if reached.insert(operation) && !replaced(operation) {
            pending.extend(callees(backend, operation));
        }
    }
    reached
}

pub(super) fn callees(backend: &Backend, operation: Operation) -> Vec<Operation> {
    let calls = backend.definition(operation).into_iter().flat_map(|definition| definition.body.calls());
    calls
        .filter_map(|(call, _)| if let Callee::Operation(callee) = call.callee { Some(callee) } else { None })
        .collect()
}

/// The weakest backend, as a child of `base` called `name`, under which `tests` pass.
pub(crate) fn fix_backend(
    base: &Backend,
    [name, extends]: [&str; 2],
    tests: &[Test],
    keep: &[Keep],
    settings: &Settings,
) -> Result<Repair, Error> {
    let pin = |keep: &Keep| {
        let kind = kind(keep.operation)?;
        Some((
            keep.operation,
            Form::bare(kind, kind.orders().into_iter().rfind(|orders| Some(orders.0) == keep.order)?),
        ))
    };
    let pinned = keep.iter().rev().unique_by(|keep| keep.operation).filter_map(pin).collect_vec();
    // `add_fetch` and `sub_fetch` follow the operations that they are composed of.
    let is_composed = |operation: Operation| {
        matches!(operation.full(), Operation::AddFetch | Operation::SubFetch)
            && !callees(base, operation).is_empty()
    };
    let is_free = |operation| {
        kind(operation).is_some()
            && !is_composed(operation)
            && keep.iter().all(|keep| keep.operation != operation)
    };
    let is_replaced = |operation| is_free(operation) || pinned.iter().any(|pinned| pinned.0 == operation);

    let is_wide = |test: &&Test| emit::operations(test, Width::U32).any(|(_, width)| width == Width::U128);
    let (wide, tests): (Vec<&Test>, Vec<&Test>) = tests.iter().partition(is_wide);
    if tests.is_empty() && !wide.is_empty() {
        return Err(Error::input(format!(
            "{ONLY_NARROW}: repair the test with `litmus fix TEST`, or edit the backend"
        )));
    }
    let (mut usable, mut lacking) = (Vec::new(), Vec::new());
    for test in tests {
        match expand(test, base) {
            Ok(program) => usable.push((
                program.threads.iter().map(|thread| thread.code.len()).fold(1, usize::saturating_mul),
                test,
            )),
            Err(error @ ExpandError::Lacks { .. }) => lacking.push(error),
            Err(error) => return Err(error.into()),
        }
    }
    if let (true, Some(error)) = (usable.is_empty(), lacking.first()) {
        return Err(error.clone().into());
    }
    let tests = usable.into_iter().sorted_by_key(|(size, _)| *size).map(|(_, test)| test).collect_vec();
    let reached = tests.iter().map(|test| reached(test, base, is_replaced)).collect_vec();
    let (used, unused): (Vec<Operation>, Vec<Operation>) =
        (Operation::VARIANTS.iter().copied().filter(|&operation| is_free(operation)))
            .partition(|operation| reached.iter().any(|reached| reached.contains(operation)));

    let costs = &settings.costs;
    let mut tuning = Tuning {
        base,
        extends,
        name,
        pinned,
        tuned: Vec::new(),
        sites: Vec::new(),
        tests,
        sites_of_tests: Vec::new(),
        costs,
    };
    used.into_iter().for_each(|operation| tuning.add_sites(operation));
    tuning.sites_of_tests = reached.iter().map(|operations| tuning.sites_of(operations)).collect();
    let (mut repair, _) = repair(&tuning, settings)?;
    if !unused.is_empty() {
        repair
            .notes
            .push(format!("No test calls these, so they stay as they are: {}.", unused.iter().join(", ")));
    }
    if !wide.is_empty() {
        let count = crate::base::text::counted(wide.len() as u64, "test");
        repair.notes.push(format!("Left out: {count}, since {ONLY_NARROW}."));
    }
    if let Some(error) = lacking.first() {
        repair.notes.push(format!(
            "Left out: {}, since {error}.",
            crate::base::text::counted(lacking.len() as u64, "test")
        ));
    }
    Ok(repair)
}

impl Tuning<'_> {
    fn add_sites(&mut self, operation: Operation) {
        let Some(kind) = kind(operation) else { return };
        let tuned = Tuned { operation, kind, first_site: self.sites.len() };
        for (index, kind) in tuned.site_kinds().into_iter().enumerate() {
            // Where both are free, as on x86-64, an order is preferred to a fence beside the access.
            let cost =
                |&orders: &_| 2 * self.costs.of(kind, orders) + u64::from(index > 0 && orders != RELAXED);
            self.sites.push(Site::new(&kind.orders(), cost, |&a, &b| both_imply(a, b)));
        }
        self.tuned.push(tuned);
    }

    fn sites_of(&self, operations: &BTreeSet<Operation>) -> Vec<usize> {
        let tuned = self.tuned.iter().filter(|tuned| operations.contains(&tuned.operation));
        tuned.flat_map(|tuned| tuned.first_site..tuned.first_site + tuned.site_kinds().len()).collect()
    }

    /// The pinned operations, and the tuned ones that have one of `sites`.
    fn forms(&self, picks: &[u8], sites: Option<&[usize]>) -> Vec<(Operation, Form)> {
        let tuned =
            self.tuned.iter().filter(|tuned| sites.is_none_or(|sites| sites.contains(&tuned.first_site)));
        let forms =
            tuned.map(|tuned| (tuned.operation, tuned.form(picks))).chain(self.pinned.iter().copied());
        forms.sorted_by_key(|(operation, _)| *operation).collect()
    }

    /// Whether the base has that form already, in its definition and in any C of its own.
    fn is_inherited(&self, operation: Operation, form: &Form) -> bool {
        let straight = |definition: &crate::read::lang::Definition| {
            let mut branches = false;
            definition.body.walk(&mut |visited| {
                branches |= matches!(visited, crate::read::lang::Visited::Statement(statement) if super::sites::blocks(statement).next().is_some());
            });
            !branches
        };
        self.base.definition(operation).filter(|definition| straight(definition)).and_then(Form::of)
            == Some(*form)
    }

    fn changed(&self, mut forms: Vec<(Operation, Form)>) -> Vec<(Operation, Form)> {
        forms.retain(|(operation, form)| !self.is_inherited(*operation, form));
        forms
    }

    fn ops(&self, forms: &[(Operation, Form)]) -> String {
        let definitions =
            forms.iter().map(|(operation, form)| definition(*operation, form, self.base)).join("");
        if forms.is_empty() { definitions } else { format!("ops:\n{definitions}") }
    }
}

impl Problem for Tuning<'_> {
    fn sites(&self) -> &[Site] {
        &self.sites
    }

    fn tests(&self) -> &[Vec<usize>] {
        &self.sites_of_tests
    }

    fn expand(&self, test: usize, picks: &[u8]) -> Result<Program, Error> {
        let ops = self.ops(&self.changed(self.forms(picks, Some(&self.sites_of_tests[test]))));
        if ops.is_empty() {
            return Ok(expand(self.tests[test], self.base)?);
        }
        let backend =
            self.base.extended_by(Source::new("candidate.yaml", format!("name: candidate\n{ops}")))?;
        Ok(expand(self.tests[test], &backend)?)
    }
}

impl Subject for Tuning<'_> {
    fn name(&self) -> &str {
        &self.base.name
    }

    fn test_name(&self, test: usize) -> &str {
        &self.tests[test].name
    }

    fn answer(&self, picks: &[u8]) -> Answer {
        let forms = self.forms(picks, None);
        let cost = Costs::in_units(forms.iter().map(|(_, form)| self.costs.of_form(form)).sum());
        let changed = self.changed(forms);
        let tests = crate::base::text::counted(self.tests.len() as u64, "test");
        let about = format!(
            "The cheapest orders and fences for {} that `litmus fix` found to pass {tests}.",
            self.base.name
        );
        let text = format!(
            "name: {}\nabout: {}\nextends: {}\n{}",
            quote(self.name),
            quote(&about),
            quote(self.extends),
            self.ops(&changed)
        );
        let changes = changed
            .iter()
            .map(|(operation, form)| Change { place: operation.to_string(), what: form.describe() });
        Answer { changes: changes.collect(), cost, text, ..Answer::default() }
    }
}
