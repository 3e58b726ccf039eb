//! The answer to a herd file's question, herd7's log of it, and the reason for it.

mod answer;
mod explain;
mod log;
mod print;

pub(crate) use answer::{Reply, answer};
pub(crate) use explain::{Account, explain};
pub(crate) use log::log_of;
pub(crate) use print::Radix;
