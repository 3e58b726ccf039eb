//! Tells whether a C atomics layer is correct on aarch64, riscv64 and x86-64.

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
mod input;
mod interleave;
mod interrupt;
mod lang;
mod lint;
mod mapping;
mod model;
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

#[doc(hidden)]
pub use cli::main;
