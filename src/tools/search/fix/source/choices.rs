//! Which sites may change, how gladly, and at what price.

use itertools::{Itertools, iproduct};
use rustc_hash::FxHashMap;
use strum::VariantArray;

use super::Request;
use super::code::{Code, Picks};
use super::mirror::Owner;
use super::operations::is_unordered;
use super::sites::ORDERS;
use crate::program::{Operation, Order};
use crate::tools::search::fix::Costs;
use crate::tools::search::fix::form::{Kind, implies};

/// A site is changed only for a failure that those of every earlier resort do not remove.
#[derive(Clone, Copy, Debug, PartialEq, Eq, VariantArray)]
pub(super) enum Resort {
    Own,
    /// It serves more than the code that fails: a program's macro, or an operation that promises no order.
    OwnShared,
    Installed,
    InstalledShared,
}

pub(super) struct Choices<'a> {
    pub code: &'a Code,
    /// Those of the code's, but for any whose order on success no execution reaches.
    pub pairs: Vec<(usize, usize)>,
    request: &'a Request,
    is_header: bool,
    prices: FxHashMap<(Kind, Order), u64>,
}

impl<'a> Choices<'a> {
    pub(super) fn new(code: &'a Code, request: &'a Request, is_header: bool) -> Choices<'a> {
        let price = |(kind, order): (Kind, Order)| {
            // What is not legal for a load or a store is priced as an update.
            let like = if kind.orders().contains(&(order, Order::Relaxed)) { kind } else { Kind::Rmw };
            ((kind, order), request.settings.costs.of(like, (order, Order::Relaxed)))
        };
        let prices =
            iproduct!([Kind::Load, Kind::Store, Kind::Rmw, Kind::Fence], ORDERS).map(price).collect();
        Choices { code, pairs: code.pairs.clone(), request, is_header, prices }
    }

    /// None if it may not change.
    pub(super) fn resort(&self, site: usize) -> Option<Resort> {
        let (code, Request { lines, keep, .. }) = (self.code, self.request);
        // An order on failure may take the one on success with it.
        let mut changing = self.pairs.iter().filter(|pair| pair.1 == site).map(|pair| pair.0).chain([site]);
        let is_named = lines.is_empty() || changing.all(|site| lines.contains(&code.sites[site].line));
        if !is_named || keep.iter().any(|keep| code.serves(site, keep.operation)) {
            return None;
        }
        let is_shared = match self.is_header {
            true => Operation::VARIANTS.iter().any(|&it| is_unordered(it) && code.serves(site, it)),
            false => code.sites[site].is_gap() && code.is_in_macro(site),
        };
        match (code.file(site).owner, is_shared) {
            (Owner::User, false) => Some(Resort::Own),
            (Owner::User, true) => Some(Resort::OwnShared),
            (Owner::Installed, false) => Some(Resort::Installed),
            (Owner::Installed, true) => Some(Resort::InstalledShared),
            (Owner::Compiler, _) => None,
        }
    }

    /// The orders that are there, and that are the subject's own to weaken.
    pub(super) fn orders(&self) -> Vec<usize> {
        let is_own = |&site: &usize| self.is_header || self.code.file(site).owner == Owner::User;
        let sites = self.code.sites.iter().positions(|site| !site.is_gap());
        sites.filter(is_own).filter(|&site| self.resort(site).is_some()).collect()
    }

    /// With each changed compare-and-swap at least as strong on success as on failure, as C requires.
    pub(super) fn lawful(&self, picks: &Picks) -> Picks {
        let changed = self.pairs.iter().filter(|(a, b)| picks.contains_key(a) || picks.contains_key(b));
        changed.fold(picks.clone(), |picks, &(success, failure)| {
            let (own, least) = (self.code.order(&picks, success), self.code.order(&picks, failure));
            if implies(own, least) { picks } else { self.code.with(&picks, success, own.join(least)) }
        })
    }

    /// From the weakest.
    pub(super) fn above(&self, site: usize, order: Order) -> Vec<Order> {
        self.code.sites[site].legal.iter().copied().filter(|&it| it != order && implies(it, order)).collect()
    }

    /// Each way to weaken one site that C allows, from the weakest.
    pub(super) fn below(&self, picks: &Picks, site: usize) -> Vec<Picks> {
        let (code, order) = (self.code, self.code.order(picks, site));
        let weaker = code.sites[site].legal.iter().filter(|&&it| it != order && implies(order, it));
        weaker.map(|&it| code.with(picks, site, it)).filter(|picks| self.lawful(picks) == *picks).collect()
    }

    pub(super) fn price(&self, site: usize, order: Order) -> u64 {
        self.prices[&(self.code.sites[site].kind, order)]
    }

    /// What the changes add, in the unit of the costs.
    pub(super) fn cost(&self, from: &Picks, to: &Picks) -> f64 {
        let added = |picks: &Picks| -> f64 {
            let of = |site, order| Costs::in_units(self.price(site, order));
            picks.iter().fold(0.0, |sum, (&site, &order)| {
                sum + of(site, order) - of(site, self.code.sites[site].current)
            })
        };
        added(to) - added(from)
    }
}
