//! Results, in each output format.

pub(crate) mod style;
