//! Tells the failures that the search of machine code finds.

pub(crate) mod compiled;
mod emitted;
mod examined;
mod mend;
pub(crate) mod program;
mod shortest;
mod spot;
