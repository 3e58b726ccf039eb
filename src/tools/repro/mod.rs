//! Reproduces bugs: a scenario over its variants as a [`Table`], or one failure saved in a file.

mod client;
mod join;
mod machines;
pub(crate) mod postgres;
mod program;
mod saved;
mod scenario;
mod show;
mod simulated;
mod table;

pub(crate) use join::{MAX_WORKERS, Workers};
pub(crate) use saved::{Changes, Replayed, SavedFailure, save};
pub(crate) use scenario::Scenario;
pub(crate) use show::{listing, render, wrap};
pub(crate) use table::Table;
