//! Searches that put the complete engines to work: for a program that tells two backends apart
//! ([`diff`]), for families of tests ([`generate`]), and for the cheapest repair ([`fix`]).
//!
//! None of them knows any particular backend. A check that was cut short is never taken for a pass.

pub(crate) mod diff;
pub(crate) mod fix;
pub(crate) mod generate;
mod judge;
mod sketch;
mod spell;

pub(crate) use crate::judge::target::Target;
pub(crate) use judge::Judge;
