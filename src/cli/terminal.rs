//! Standard output, messages, colour and progress. Results go to stdout, and all else to stderr.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

use anstream::{AutoStream, ColorChoice};
use clap::builder::Styles;

pub(super) use super::progress::progress;
use crate::base::error::Error;
use crate::base::text::inert_in_logs;
use crate::report::style::{BAD, GOOD, HEADING, NOTE, WARN};

pub(super) const HELP_STYLES: Styles =
    Styles::styled().header(GOOD.bold()).usage(GOOD.bold()).literal(NOTE.bold()).placeholder(NOTE);

pub(super) fn choose_colour(choice: clap::ColorChoice) {
    match choice {
        clap::ColorChoice::Auto => ColorChoice::Auto,
        clap::ColorChoice::Always => ColorChoice::Always,
        clap::ColorChoice::Never => ColorChoice::Never,
    }
    .write_global();
}

/// Prints text for people, without its styles when colour is off. It adds no line end.
pub(super) fn print(text: impl Display) -> Result<(), Error> {
    let text = inert_in_logs(&text.to_string()).into_owned();
    print_raw(if has_colour() { text } else { anstream::adapter::strip_str(&text).to_string() })
}

pub(super) fn has_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

/// Prints data exactly as it is.
pub(super) fn print_raw(data: impl AsRef<[u8]>) -> Result<(), Error> {
    stream(|out| out.write_all(data.as_ref()))
}

/// Streams data to stdout. A closed pipe is no error, so that the exit code still tells the verdict.
pub(super) fn stream(write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<(), Error> {
    let mut out = BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Error::tool(format!("cannot write to standard output: {error}")))
        }
        _ => Ok(()),
    }
}

/// The columns that stdout has: `COLUMNS`, or the terminal's. A pipe or a file has no limit.
pub(super) fn width() -> Option<usize> {
    let asked = std::env::var("COLUMNS").ok().and_then(|columns| columns.parse().ok());
    let terminal = || terminal_size::terminal_size_of(io::stdout()).map(|(width, _)| usize::from(width.0));
    asked.filter(|&columns| columns > 0).or_else(terminal)
}

pub(super) fn error(message: impl Display) {
    labelled(BAD, "error", &message.to_string());
}

pub(super) fn warning(message: impl Display) {
    labelled(WARN.bold(), "warning", &message.to_string());
}

pub(super) fn note(message: impl Display) {
    labelled(HEADING, "note", &message.to_string());
}

fn labelled(style: anstyle::Style, label: &str, message: &str) {
    // A message with a source excerpt comes with its label.
    let plain = anstream::adapter::strip_str(message).to_string();
    let line = match message.strip_prefix(label).and_then(|rest| rest.strip_prefix(": ")) {
        None if plain.starts_with(&format!("{label}: ")) => message.to_owned(),
        rest => format!("{style}{label}:{style:#} {}", rest.unwrap_or(message)),
    };
    // There is nowhere left to report a failure to write to stderr.
    let _ = writeln!(anstream::stderr(), "{}", inert_in_logs(line.trim_end()));
}
