//! Herd files and `litmus export`, end to end.

#[path = "../common/mod.rs"]
pub mod common;

mod answers;
mod export;
mod instructions;
mod refusals;
