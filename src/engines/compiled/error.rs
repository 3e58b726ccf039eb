//! Why a test has no compiled program.

use crate::base::error::{Blame, Blamed};
use crate::translate::emit::Missing;
use crate::translate::{executable, toolchain};

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum Error {
    /// The test is skipped. Every other error is a tool's failure.
    #[error(transparent)]
    Missing(#[from] Missing),
    #[error(transparent)]
    Toolchain(#[from] toolchain::Error),
    #[error("backend `{backend}` does not compile: {reason}\n{advice}")]
    Backend { backend: String, reason: toolchain::Error, advice: String },
    #[error(
        "the flag of backend `{backend}` cannot be modelled: it must be 1, 2, 4 or 8 bytes, and \
         `init_flag` must set it with ordinary stores"
    )]
    Flag { backend: String },
    #[error(
        "cannot read the compiler's output ({0}). Use a compiler for Linux or a BSD, and remove any flag that \
         strips the executable or skips linking"
    )]
    Unreadable(executable::Error),
    #[error("the executable has no symbol `{name}`: remove any flag that strips it or skips linking")]
    NoSymbol { name: String },
}

impl From<executable::Error> for Error {
    fn from(error: executable::Error) -> Error {
        error.of_a_tool().cloned().map_or(Error::Unreadable(error), Error::Toolchain)
    }
}

impl Error {
    pub(crate) fn is_skip(&self) -> bool {
        matches!(self, Error::Missing(_))
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        matches!(self, Error::Toolchain(error) if error.is_interrupted())
    }
}

impl Blamed for Error {
    fn blame(&self) -> Blame {
        match self {
            Error::Missing(_) => Blame::Input,
            Error::Toolchain(error) => error.blame(),
            _ => Blame::Tool,
        }
    }
}
