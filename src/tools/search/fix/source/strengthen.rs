//! The fewest changes with which every check passes.
//!
//! It tries the fewest and cheapest changes that no lesson rules out. If they fail, it raises the sites on the
//! failing execution's way as far as the check still fails. The lesson is that one of them must go beyond that.

use std::sync::Arc;

use itertools::{Itertools, iproduct};
use strum::VariantArray;

use super::choices::{Choices, Resort};
use super::code::Picks;
use super::failure::{Breadth, Cause, Failure, Outcome};
use super::sites::{Layout, ORDERS};
use super::trials::{Check, Standing, Trials};
use crate::program::Order;
use crate::program::findings::Engine;
use crate::tools::search::fix::cover::{self, Clause, Cover};
use crate::tools::search::fix::form::implies;
use crate::tools::search::fix::solver::Halt;

/// One change outweighs any sum of prices.
const CHANGE: u64 = 1 << 52;

/// A check that fails with every site on its way as strong as it can be.
pub(super) struct Hopeless {
    pub check: Check,
    pub cause: Cause,
    pub headline: Option<String>,
}

/// A check that fails, and the strongest picks with which it has been seen to.
struct Failing {
    check: Check,
    picks: Picks,
    failure: Arc<Failure>,
    /// The sites that have been raised, or could not be.
    tried: Vec<usize>,
    /// Those of them where a change does not compile.
    useless: Vec<usize>,
}

/// One of these sites must take one of the orders beside it.
type Lesson = Vec<(usize, Vec<Order>)>;

pub(super) struct Search<'a, 't> {
    pub choices: &'a Choices<'a>,
    pub trials: &'a mut Trials<'t>,
    /// They are no longer required.
    pub hopeless: &'a mut Vec<Hopeless>,
}

impl Search<'_, '_> {
    /// Picks that no required check fails with, and why that is no pass, if it is none.
    pub(super) fn fewest(&mut self) -> Result<(Picks, Option<String>), Halt> {
        let (code, mut lessons) = (self.choices.code, Vec::new());
        loop {
            let picks = self.choices.lawful(&self.cheapest(&lessons)?);
            let (check, failure) = match self.trials.judge(&code.version(&picks, Layout::Numbered))? {
                Standing::Holds => return Ok((picks, None)),
                Standing::Open(why) => return Ok((picks, Some(why))),
                Standing::Fails(check, failure) => (check, failure),
            };
            let mut failing = Failing { check, picks, failure, tried: Vec::new(), useless: Vec::new() };
            match self.lesson(&mut failing)? {
                Some(lesson) => lessons.push((check, lesson)),
                None => {
                    self.give_up(&failing)?;
                    lessons.retain(|(check, _)| self.trials.required.contains(check));
                }
            }
        }
    }

    /// What fails only in C's model may yet be repaired for the machines.
    fn give_up(&mut self, Failing { check, picks, failure, .. }: &Failing) -> Result<(), Halt> {
        let headline = self.trials.headline(&self.choices.code.version(picks, Layout::Numbered), *check)?;
        self.hopeless.push(Hopeless { check: *check, cause: failure.cause, headline });
        let targets = self.trials.subject.targets();
        let is_c11 = |check: Check| targets[check.target].engine == Engine::C11;
        self.trials.excuse(|other| other.case == check.case && (is_c11(other) || !is_c11(*check)));
        Ok(())
    }

    fn cheapest(&self, lessons: &[(Check, Lesson)]) -> Result<Picks, Halt> {
        let (choices, code) = (self.choices, self.choices.code);
        let sites =
            lessons.iter().flat_map(|(_, lesson)| lesson).map(|way| way.0).sorted().dedup().collect_vec();
        let set = |orders: &[Order]| -> cover::Choices {
            ORDERS.iter().positions(|order| orders.contains(order)).map(|bit| 1 << bit).sum()
        };
        let cost = |site: usize, (strength, &order): (usize, &Order)| {
            let own = &code.sites[site];
            let price = choices.price(site, order).saturating_sub(choices.price(site, own.current));
            let liking = u64::from(own.awkwardness.min(60)) * 8 + strength as u64;
            // An order on failure may take the one on success with it.
            let changes = choices.lawful(&code.with(&Picks::new(), site, order)).len().min(2) as u64;
            if order == own.current { 0 } else { changes * CHANGE + (price << 14) + liking }
        };
        let costs = sites
            .iter()
            .map(|&site| ORDERS.iter().enumerate().map(|it| cost(site, it)).collect())
            .collect_vec();
        let domain = |&site: &usize| {
            set(&choices.above(site, code.sites[site].current)) | set(&[code.sites[site].current])
        };
        let clause = |(_, lesson): &(Check, Lesson)| -> Clause {
            lesson.iter().map(|(site, orders)| (sites.partition_point(|it| it < site), set(orders))).collect()
        };
        let cover = Cover { costs: &costs, must_stop: &|| self.trials.poll().is_err() };
        let found = cover
            .cheapest(&lessons.iter().map(clause).collect_vec(), &sites.iter().map(domain).collect_vec());
        self.trials.poll()?;
        // Every lesson allows seq_cst, so there is an answer.
        let order = |at: usize| found.as_ref().map_or(Order::SeqCst, |found| ORDERS[usize::from(found[at])]);
        Ok(sites
            .iter()
            .enumerate()
            .fold(Picks::new(), |picks, (at, &site)| code.with(&picks, site, order(at))))
    }

    /// None if the check fails whatever is done.
    fn lesson(&self, failing: &mut Failing) -> Result<Option<Lesson>, Halt> {
        let (choices, code) = (self.choices, self.choices.code);
        for (resorts, breadth) in iproduct!(1..=Resort::VARIANTS.len(), [Breadth::Near, Breadth::All]) {
            let is_open = |site: &usize| {
                choices.resort(*site).is_some_and(|it| Resort::VARIANTS[..resorts].contains(&it))
            };
            // A stronger version may fail in another execution, which has other sites on its way.
            loop {
                if failing.failure.is_beyond_order {
                    return Ok(None);
                }
                let bearing = code.bearing_on(&failing.failure, breadth).into_iter();
                let fresh =
                    bearing.filter(|site| !failing.tried.contains(site)).filter(is_open).collect_vec();
                if fresh.is_empty() {
                    break;
                }
                failing.tried.extend(&fresh);
                let can_rise =
                    |&site: &usize| !choices.above(site, code.order(&failing.picks, site)).is_empty();
                self.raise(&fresh.into_iter().filter(can_rise).collect_vec(), failing)?;
            }
            let beyond = |&site: &usize| {
                let mut orders = choices.above(site, code.sites[site].current);
                orders.retain(|&order| !implies(code.order(&failing.picks, site), order));
                (!orders.is_empty() && !failing.useless.contains(&site)).then_some((site, orders))
            };
            let lesson = failing.tried.iter().filter_map(beyond).collect_vec();
            if !lesson.is_empty() {
                return Ok(Some(lesson));
            }
        }
        Ok(None)
    }

    /// Several sites go to the top together, or are split. One site tries each order from the top.
    fn raise(&self, sites: &[usize], failing: &mut Failing) -> Result<(), Halt> {
        let code = self.choices.code;
        let orders = match *sites {
            [] => return Ok(()),
            [site] => self.choices.above(site, code.order(&failing.picks, site)),
            _ => vec![Order::SeqCst],
        };
        for order in orders.into_iter().rev() {
            let picks =
                sites.iter().fold(failing.picks.clone(), |picks, &site| code.with(&picks, site, order));
            let picks = self.choices.lawful(&picks);
            match self.trials.outcome(&code.version(&picks, Layout::Numbered), failing.check)? {
                Outcome::Fails(failure) => {
                    (failing.picks, failing.failure) = (picks, failure);
                    return Ok(());
                }
                Outcome::Unbuilt(_) if sites.len() == 1 => {
                    failing.useless.extend(sites);
                    return Ok(());
                }
                _ => {}
            }
        }
        if sites.len() > 1 {
            let (first, second) = sites.split_at(sites.len() / 2);
            self.raise(first, failing)?;
            self.raise(second, failing)?;
        }
        Ok(())
    }
}
