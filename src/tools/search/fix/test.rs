//! A test as sites: the fewest changes to its text that repair it, and what it can do without.

use itertools::Itertools;

use super::edit::{Edit, Saved, apply, unified_diff};
use super::report::{Answer, Change, Repair, Subject, repair};
use super::sites::{Finder, Place, Wording};
use super::solver::{Problem, Site};
use super::{Costs, Settings};
use crate::base::error::Error;
use crate::engines::explore::Options;
use crate::judge::run::stop_requested;
use crate::program::Program;
use crate::read::backend::Backend;
use crate::read::input::Source;
use crate::read::lang::Test;
use crate::translate::expand::expand;

/// Dearer than any order, so that the number of changes comes first.
const CHANGE: u64 = 1 << 34;

/// Repairs `test` at the `lines` given, or at any. With `prune`, the fix also drops what is not needed.
pub(crate) fn fix_test(
    test: &Test,
    saved: Saved,
    backend: &Backend,
    (lines, prune): (&[u32], bool),
    settings: &Settings,
) -> Result<Repair, Error> {
    expand(test, backend)?;
    let mut places = Finder { test, backend, options: &settings.options }.places();
    if !lines.is_empty() && stop_requested(&settings.options).is_none() {
        places.retain(|place| lines.contains(&place.line));
        if let Some(line) = lines.iter().find(|&&line| places.iter().all(|place| place.line != line)) {
            return Err(Error::input(format!(
                "line {line} has no call to strengthen and no statement to put a barrier beside: check --line"
            )));
        }
    }
    let editing = Editing::new(test, backend, &places, saved, &settings.costs);
    let (mut repair, picks) = repair(&editing, settings)?;
    let Some(picks) = picks else { return Ok(repair) };

    let fix = editing.chosen(&picks);
    let unneeded = editing.unneeded(&fix, settings);
    if stop_requested(&settings.options).is_some() {
        repair.inconclusive.get_or_insert("the search for what is not needed was cut short".to_owned());
    }
    if !unneeded.is_empty() {
        let both = fix.iter().chain(&unneeded).copied().sorted_by_key(|(place, _)| place.line).collect_vec();
        if prune {
            repair.fixes = vec![Answer {
                fragile: settings.allow_fragile && !editing.holds(&both, true, settings),
                ..editing.describe(&both, &[])
            }];
        } else {
            repair.unneeded = Some(editing.describe(&unneeded, &fix));
        }
    }
    Ok(repair)
}

/// A place, and how it is to read.
type Chosen<'a> = (&'a Place, &'a Wording);

struct Editing<'a> {
    test: &'a Test,
    backend: &'a Backend,
    places: &'a [Place],
    saved: Saved,
    costs: &'a Costs,
    /// For each site, the choices after the first, which changes nothing. Each orders something more.
    stronger: Vec<Vec<Chosen<'a>>>,
    sites: Vec<Site>,
    every_site: [Vec<usize>; 1],
}

impl<'a> Editing<'a> {
    fn new(
        test: &'a Test,
        backend: &'a Backend,
        places: &'a [Place],
        saved: Saved,
        costs: &'a Costs,
    ) -> Editing<'a> {
        let stronger = |place: &'a Place| {
            let others = place.others.iter().filter(|other| !place.form.implies(&other.form));
            others.map(|other| (place, other)).collect_vec()
        };
        let stronger = places.iter().map(stronger).filter(|choices| !choices.is_empty()).collect_vec();
        let site = |choices: &Vec<Chosen>| {
            let own = choices[0].0.form;
            let forms = [own].into_iter().chain(choices.iter().map(|(_, other)| other.form)).collect_vec();
            let cost = |form: &_| {
                if *form == own {
                    0
                } else {
                    CHANGE + costs.of_form(form).saturating_sub(costs.of_form(&own))
                }
            };
            Site::new(&forms, cost, |a, b| a.implies(b))
        };
        let sites = stronger.iter().map(site).collect_vec();
        Editing {
            test,
            backend,
            places,
            saved,
            costs,
            every_site: [(0..sites.len()).collect()],
            stronger,
            sites,
        }
    }

    fn chosen(&self, picks: &[u8]) -> Vec<Chosen<'a>> {
        self.stronger
            .iter()
            .zip(picks)
            .filter_map(|(choices, &pick)| Some(choices[usize::from(pick.checked_sub(1)?)]))
            .collect()
    }

    fn text(&self, chosen: &[Chosen]) -> String {
        let edits: Vec<&Edit> = chosen.iter().flat_map(|(_, wording)| &wording.edits).collect();
        apply(self.test.source.text(), edits)
    }

    fn program(&self, chosen: &[Chosen]) -> Result<Program, Error> {
        Ok(expand(&Test::parse(Source::new(self.test.source.path(), self.text(chosen)))?, self.backend)?)
    }

    fn holds(&self, chosen: &[Chosen], in_c11: bool, settings: &Settings) -> bool {
        if stop_requested(&settings.options).is_some() {
            return false;
        }
        // Edits that are each fine may together leave a thread empty, which is then no test.
        let Ok(program) = self.program(chosen) else { return false };
        let options = Options { first_failure: true, ..settings.options };
        settings.targets(in_c11).iter().all(|target| {
            target.lower(program.clone()).iter().all(|program| target.explore(program, &options).0.passes())
        })
    }

    /// Weakens each place that the fix leaves alone, in turn, as far as the test still holds.
    fn unneeded(&self, fix: &[Chosen<'a>], settings: &Settings) -> Vec<Chosen<'a>> {
        let mut all = fix.to_vec();
        for place in
            self.places.iter().filter(|place| fix.iter().all(|(fixed, _)| !std::ptr::eq(*fixed, *place)))
        {
            for other in place
                .others
                .iter()
                .filter(|other| place.form.implies(&other.form) && other.form != place.form)
            {
                all.push((place, other));
                if self.holds(&all, !settings.allow_fragile, settings) {
                    break;
                }
                all.pop();
            }
        }
        all.split_off(fix.len())
    }

    /// The changes `chosen`, made after those that are `done`.
    fn describe(&self, chosen: &[Chosen], done: &[Chosen]) -> Answer {
        let [before, text] =
            [done.to_vec(), [done, chosen].concat()].map(|chosen| self.saved.restore(&self.text(&chosen)));
        let price = |form| Costs::in_units(self.costs.of_form(form));
        let change = |(place, wording): &Chosen| Change {
            place: format!("line {}", place.line),
            what: wording.what.clone(),
        };
        Answer {
            changes: chosen.iter().map(change).collect(),
            cost: chosen
                .iter()
                .fold(0.0, |sum, (place, wording)| sum + price(&wording.form) - price(&place.form)),
            fragile: false,
            patch: Some(unified_diff(&self.test.source, &before, &text)),
            text,
        }
    }
}

impl Problem for Editing<'_> {
    fn sites(&self) -> &[Site] {
        &self.sites
    }

    fn tests(&self) -> &[Vec<usize>] {
        &self.every_site
    }

    fn expand(&self, _test: usize, picks: &[u8]) -> Result<Program, Error> {
        self.program(&self.chosen(picks))
    }
}

impl Subject for Editing<'_> {
    fn name(&self) -> &str {
        &self.test.name
    }

    fn test_name(&self, _test: usize) -> &str {
        &self.test.name
    }

    fn answer(&self, picks: &[u8]) -> Answer {
        self.describe(&self.chosen(picks), &[])
    }
}
