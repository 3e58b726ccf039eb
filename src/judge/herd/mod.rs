//! The answer to a herd file's question, and herd7's log of it.

mod answer;
mod log;

pub(crate) use answer::{Reply, State, answer};
pub(crate) use log::log_of;
