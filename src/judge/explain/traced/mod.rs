//! Tells the failures that the search of machine code finds.

pub(crate) mod compiled;
mod examined;
mod mend;
pub(crate) mod program;
mod spot;
