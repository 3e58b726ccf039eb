//! Results, in each output format. A report shows what the results say, and decides nothing.

mod causes;
mod changes;
mod details;
mod digest;
mod footnotes;
mod github;
mod herd;
mod histogram;
#[cfg(feature = "cli")]
mod html;
mod human;
pub(crate) mod json;
#[cfg(feature = "cli")]
mod junit;
mod markdown;
mod page;
mod promises;
mod sampled;
mod standings;
pub(crate) mod style;
pub(crate) mod svg;
mod table;
mod words;

use std::io::{self, Write};
use std::path::Path;
use std::time::Duration;

pub(crate) use footnotes::{alerts, left_out};

use crate::judge::results::Results;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Format {
    Human,
    Json,
    Junit,
    Markdown,
    Github,
    Html,
    Herd,
}

impl Format {
    /// The format that a file's extension stands for.
    pub(crate) fn of_path(path: &Path) -> Option<Format> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "txt" => Some(Format::Human),
            "json" => Some(Format::Json),
            "xml" => Some(Format::Junit),
            "md" => Some(Format::Markdown),
            "html" | "htm" => Some(Format::Html),
            "log" => Some(Format::Herd),
            _ => None,
        }
    }

    /// Whether it holds the whole explanation of each failure, with its graph.
    pub(crate) fn has_graphs(self) -> bool {
        matches!(self, Format::Json | Format::Html)
    }
}

/// How much the human format shows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Verbosity {
    /// Only what fails the run, and the summary.
    Quiet,
    #[default]
    Normal,
    /// Nothing folded, and every test's outcomes too.
    Verbose,
}

/// A saved benchmark, ready to show.
#[derive(Clone, Debug)]
pub(crate) struct Benchmark {
    pub table: String,
    /// SVG documents, each with its title inside. They go in as markup: draw them from data, never read them.
    pub plots: Vec<String>,
}

/// What a report shows besides the results, and how.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct View<'a> {
    pub verbosity: Verbosity,
    /// The terminal's columns.
    pub width: Option<usize>,
    pub colour: bool,
    pub elapsed: Option<Duration>,
    pub benchmarks: &'a [Benchmark],
}

#[cfg(feature = "cli")]
pub(crate) fn write(format: Format, results: &Results, view: &View, out: &mut dyn Write) -> io::Result<()> {
    match format {
        Format::Human => out.write_all(human::render(results, view).as_bytes()),
        Format::Json => json::write(results, out).and_then(|()| writeln!(out)),
        Format::Junit => junit::write(results, view, out),
        Format::Markdown => out.write_all(markdown::render(results).as_bytes()),
        Format::Github => github::write(results, out),
        Format::Html => html::write(results, view.benchmarks, out),
        Format::Herd => herd::write(results, out),
    }
}

/// The human format, without colour.
pub(crate) fn plain(results: &Results) -> String {
    human::render(results, &View::default())
}
