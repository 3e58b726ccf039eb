//! The fourth step: tests go to the engines, whose findings become verdicts and explanations.

pub(crate) mod config;
pub(crate) mod explain;
pub(crate) mod herd;
pub(crate) mod lint;
pub(crate) mod results;
pub(crate) mod run;
pub(crate) mod target;
