//! The cheapest orders and barriers that make tests pass.
//!
//! A backend ([`backend`]) or a test ([`test`]) is cut into sites, each with a few choices that are
//! partly ordered by strength. [`solver`] finds the cheapest choices that pass, without knowing what
//! they stand for, and [`cost`] prices them. C has a search of its own, in [`source`], since each try
//! there takes a compiler.

mod backend;
mod cost;
mod cover;
mod edit;
mod form;
mod operations;
mod report;
mod sites;
mod solver;
mod source;
mod test;

pub(crate) use backend::fix_backend;
pub(crate) use cost::Costs;
pub(crate) use edit::Saved;
pub(crate) use operations::Keep;
pub(crate) use report::Repair;
pub(crate) use source::{Mirrors, Owner, Scope, ScopeKind, Version, View, scopes};
pub(crate) use source::{Request, SourceRepair, Surplus, fix_header, fix_program};
pub(crate) use test::fix_test;

use super::Target;
use crate::base::arch::Arch;
use crate::engines::explore::Options;

#[derive(Clone)]
pub(crate) struct Settings {
    pub arches: Vec<Arch>,
    /// A fix need not hold in C11.
    pub allow_fragile: bool,
    /// How many other minimal fixes to look for.
    pub alternatives: usize,
    pub costs: Costs,
    pub options: Options,
}

impl Settings {
    fn targets(&self, c11: bool) -> Vec<Target> {
        c11.then_some(Target::C11).into_iter().chain(Target::mappings(&self.arches)).collect()
    }
}
