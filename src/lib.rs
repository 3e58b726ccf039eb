#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]
#![cfg_attr(not(test), warn(unused_crate_dependencies))]
// Much of each layer serves only the command line. The default build finds what nothing uses.
#![cfg_attr(not(feature = "cli"), allow(dead_code, unused_imports))]

mod api;
mod base;
#[cfg(feature = "cli")]
mod cli;
mod engines;
#[cfg(test)]
mod fuzz;
mod judge;
mod program;
mod read;
mod report;
#[cfg(test)]
mod tests;
#[cfg(feature = "cli")]
mod tools;
mod translate;

pub use api::{Check, Report, Row};
pub use base::arch::{Arch, CModel};
pub use base::error::Error;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::main;
pub use judge::results::Verdict;
pub use program::findings::Engine;
