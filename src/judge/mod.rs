//! The fourth step: the engines' findings become verdicts and explanations.

pub(crate) mod explain;
pub(crate) mod results;
pub(crate) mod run;
pub(crate) mod target;
