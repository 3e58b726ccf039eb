//! Herd files and `litmus export`, end to end.

#[path = "../common/mod.rs"]
pub mod common;

mod answers;
mod calls;
mod explain;
mod export;
mod habits;
mod instructions;
mod refusals;
mod wide;
