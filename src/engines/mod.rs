//! The third step: each engine finds what a program can do.

pub(crate) mod checked;
pub(crate) mod compiled;
pub(crate) mod cpu;
pub(crate) mod dependency;
pub(crate) mod explore;
pub(crate) mod hardware;
#[cfg(feature = "loom-shuttle")]
pub(crate) mod interleave;
pub(crate) mod model;
pub(crate) mod reference;
pub(crate) mod simulate;
pub(crate) mod standards;
pub(crate) mod unfold;
