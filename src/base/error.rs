//! The error that a command or a library call ends with: any module's error, and whose fault it is.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::exit::Exit;

/// Whose fault an error is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Blame {
    /// Bad input or usage.
    Input,
    /// A tool, a machine or the file system failed.
    Tool,
}

impl Blame {
    pub(crate) fn exit(self) -> Exit {
        match self {
            Blame::Input => Exit::Usage,
            Blame::Tool => Exit::Tool,
        }
    }
}

/// Lets `?` turn a module's error into an [`Error`]. Its `Display` must be the whole message.
pub(crate) trait Blamed: std::error::Error + Send + Sync + 'static {
    fn blame(&self) -> Blame;
}

type Cause = Box<dyn std::error::Error + Send + Sync>;

/// Why tests could not be checked. It displays as a message for the user.
pub struct Error {
    blame: Blame,
    cause: Cause,
}

impl Error {
    pub(crate) fn new(blame: Blame, cause: impl Into<Cause>) -> Error {
        Error { blame, cause: cause.into() }
    }

    pub(crate) fn input(cause: impl Into<Cause>) -> Error {
        Error::new(Blame::Input, cause)
    }

    pub(crate) fn tool(cause: impl Into<Cause>) -> Error {
        Error::new(Blame::Tool, cause)
    }

    pub(crate) fn blame(&self) -> Blame {
        self.blame
    }

    pub(crate) fn exit(&self) -> Exit {
        self.blame.exit()
    }
}

impl<E: Blamed> From<E> for Error {
    fn from(cause: E) -> Error {
        Error { blame: cause.blame(), cause: Box::new(cause) }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.cause.fmt(f)
    }
}

/// The message itself, since this is what `unwrap` and a failing test print.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}
