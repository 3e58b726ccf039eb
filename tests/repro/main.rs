//! The built-in suite, `litmus explain` and `litmus repro`, as a user runs them.

#[path = "../common/mod.rs"]
pub mod common;

mod libraries;
mod own_c;
mod paths;
mod postgres;
mod promises;
mod saved;
mod scenarios;
mod suite;
mod wide;
