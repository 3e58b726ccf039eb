//! What each mapping costs.

mod cell;
mod error;
mod numbers;
pub(crate) mod output;
mod placement;
mod report;
mod warning;

pub(crate) use cell::{Bits, Cell, Kernel, Selection, Sharing, Subject};
pub(crate) use error::Error;
pub(crate) use numbers::{Compared, Numbers};
pub(crate) use placement::Placement;
pub(crate) use report::Report;
pub(crate) use warning::Warning;
