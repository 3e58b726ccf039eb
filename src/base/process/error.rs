//! The ways in which a program ends, or fails to start.

use std::time::Duration;
use std::{fmt, io};

use itertools::Itertools;

/// How many lines of a failed program's output its error shows.
const LINES_SHOWN: usize = 30;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Ending {
    Exited(i32),
    Signalled(i32),
    /// This and the rest are the reasons why litmus stopped it.
    TimedOut(Duration),
    Silent(Duration),
    TooMuchOutput,
    Interrupted,
    OutOfTime,
}

impl fmt::Display for Ending {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let time = |limit: &Duration| humantime::format_duration(*limit);
        match self {
            Ending::Exited(status) => write!(f, "exited with status {status}"),
            Ending::Signalled(signal) => match signal_hook::low_level::signal_name(*signal) {
                Some(name) => write!(f, "was killed by {name}"),
                None => write!(f, "was killed by signal {signal}"),
            },
            Ending::TimedOut(limit) => write!(f, "did not finish in {}", time(limit)),
            Ending::Silent(limit) => write!(f, "did not answer for {}", time(limit)),
            Ending::TooMuchOutput => f.write_str("wrote too much output"),
            Ending::Interrupted => f.write_str("was interrupted"),
            Ending::OutOfTime => f.write_str("ran out of time"),
        }
    }
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("`{program}` was not found: install it, or put it on PATH")]
    NotFound { program: String },
    #[error("cannot run `{command}`: {reason}")]
    Io { command: String, reason: io::Error },
    /// `output` is its standard error, or its standard output when that is empty.
    #[error("`{command}` {ending}{}", excerpt(output))]
    Failed { command: String, ending: Ending, output: String },
    #[error("interrupted")]
    Interrupted,
    #[error("out of time: raise --timeout")]
    OutOfTime,
}

/// The start of `output`, indented, and without the characters that would command a terminal.
pub(crate) fn excerpt(output: &str) -> String {
    let printable = |line: &str| line.replace(|c: char| c.is_control() && c != '\t', "");
    let mut lines = output.trim().lines();
    let shown = lines.by_ref().take(LINES_SHOWN).map(|line| format!("\n    {}", printable(line))).join("");
    match lines.count() {
        0 if shown.is_empty() => shown,
        0 => format!(":{shown}"),
        more => format!(":{shown}\n    ... and {more} more lines"),
    }
}
