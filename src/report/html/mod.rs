//! One self-contained HTML page.

use std::io::{self, Write};

use crate::results::Results;

/// A saved benchmark, ready to show.
#[derive(Clone, Debug)]
pub(crate) struct Benchmark {
    pub table: String,
    /// Each has a title and an SVG document.
    pub plots: Vec<(String, String)>,
}

pub(super) fn write(_: &Results, _: &[Benchmark], _: &mut dyn Write) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
