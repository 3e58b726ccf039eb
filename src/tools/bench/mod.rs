//! What each mapping costs.
//!
//! [`entries`] lists the things to compare. A [`Benchmark`] builds a C program for each from the pieces
//! in `c/`, runs them in turn, and gives a [`Report`], from which [`output`] draws every form.

mod cell;
mod entry;
mod error;
mod measure;
mod numbers;
pub(crate) mod output;
mod placement;
mod protocol;
mod report;
mod source;
mod standing;
mod warning;

pub(crate) use cell::{Bits, Cell, Kernel, Selection, Sharing, Subject};
pub(crate) use entry::{Entry, entries};
pub(crate) use error::Error;
pub(crate) use measure::{Benchmark, Settings};
pub(crate) use numbers::{Column, Compared, Decimal, Delimiter, Layout, Numbers};
pub(crate) use placement::Placement;
pub(crate) use report::Report;
pub(crate) use source::MAX_THREADS;
pub(crate) use standing::Standing;
pub(crate) use warning::Warning;
