//! The only module that knows the YAML library.
//!
//! Every file is first read into a tree of [`Node`]s with their places. That step holds it to the limits,
//! and refuses what YAML would misread in silence. [`parse`] then fills a serde type from the same text.

mod build;
mod code;
mod tree;
mod typed;

pub(crate) use build::tree;
pub(crate) use code::Code;
pub(crate) use tree::{Entry, Fields, Node};
pub(crate) use typed::{deserialize, parse, quote};
