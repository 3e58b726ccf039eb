#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]
#![cfg_attr(not(test), warn(unused_crate_dependencies))]

mod api;
mod base;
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
mod tools;
mod translate;

pub use api::{Check, Report, Row};
pub use base::arch::{Arch, CModel};
pub use base::error::Error;
#[doc(hidden)]
pub use cli::main;
pub use judge::results::Verdict;
pub use program::findings::Engine;
