//! The only module that knows the YAML library.
//!
//! Every file is first read into a tree of [`Node`]s with their places. That step holds it to the limits,
//! and refuses what YAML would misread in silence. [`parse`] then fills a serde type from the same text.

mod build;
mod code;
mod one_or_more;
mod tree;
mod typed;

pub(crate) use build::tree;
pub(crate) use code::Code;
pub(crate) use one_or_more::{OneOrMore, one_or_more};
pub(crate) use tree::{Entry, Fields, Node};
pub(crate) use typed::{deserialize, parse, quote};
