//! What every other module may use, and that uses none of them.

pub(crate) mod arch;
pub(crate) mod error;
pub(crate) mod exit;
pub(crate) mod files;
pub(crate) mod interrupt;
pub(crate) mod packing;
pub(crate) mod process;
pub(crate) mod progress;
pub(crate) mod shell;
pub(crate) mod stats;
pub(crate) mod table;
pub(crate) mod text;
