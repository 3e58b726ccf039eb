//! Why hardware gave no result, or not all of it.

use std::fmt;

use signal_hook::consts::SIGILL;

use super::protocol::End;
use crate::base::error::{Blame, Blamed};
use crate::base::process::Ending;
use crate::base::text::one_line;

#[derive(Debug, thiserror::Error)]
pub(crate) enum Error {
    #[error("{machine}: the output ended before the tests did")]
    Truncated { machine: String },
    #[error("{machine}: the output is damaged, or comes from several programs, at `{}`", one_line(line))]
    Garbled { machine: String, line: String },
    #[error("{machine} cannot run the program: {why}")]
    Refused { machine: String, why: String },
    #[error("several records have been joined into one file: give each to `litmus merge` by itself")]
    Joined,
    #[error("{machine}: test `{}`: {end}", one_line(test))]
    Lost { machine: String, test: String, end: End },
}

impl Blamed for Error {
    fn blame(&self) -> Blame {
        Blame::Tool
    }
}

impl fmt::Display for End {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            End::Done => f.write_str("every run finished"),
            End::Killed { signal: SIGILL } => {
                f.write_str("a run met an instruction that this CPU lacks; check --arch and --cflags")
            }
            End::Killed { signal } => write!(f, "a run {}", Ending::Signalled(signal)),
            End::Stalled => f.write_str("a run stood still for a minute without using the CPU"),
        }
    }
}
