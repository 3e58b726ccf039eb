#![doc = include_str!("../docs/library.md")]
#![warn(missing_docs)]

mod api;
mod arch;
mod asm;
mod backend;
mod bench;
mod cli;
mod compiled;
mod config;
mod emit;
mod error;
mod execution;
mod exit;
mod expand;
mod explain;
mod explore;
mod files;
#[cfg(test)]
mod fuzz;
mod hardware;
mod herd;
mod init;
mod input;
mod interleave;
mod interrupt;
mod lang;
mod lint;
mod mapping;
mod model;
mod packing;
mod process;
mod program;
mod reference;
mod report;
mod repro;
mod results;
mod run;
mod search;
mod stats;
mod suite;
mod text;
mod toolchain;

pub use api::{Check, Report, Row};
pub use arch::Arch;
#[doc(hidden)]
pub use cli::main;
pub use error::Error;
pub use results::{Engine, Verdict};
