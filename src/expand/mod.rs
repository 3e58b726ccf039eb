//! Puts a backend's operations into a test, which gives a [`Program`] with C11's orders and fences.

use crate::backend::Backend;
use crate::input::InputError;
use crate::lang::Test;
use crate::program::{Operation, Program};

#[derive(Clone, Debug, thiserror::Error)]
pub(crate) enum ExpandError {
    #[error("backend `{backend}` has no `{operation}`")]
    Lacks { backend: String, operation: Operation },
    #[error("backend `{backend}` wraps a header, so only `compiled` and `hardware` can judge it")]
    WrapsHeader { backend: String },
    /// Unlike the others, which skip the test, this is bad input.
    #[error(transparent)]
    TooLarge(InputError),
}

impl crate::error::Blamed for ExpandError {
    fn blame(&self) -> crate::error::Blame {
        crate::error::Blame::Input
    }
}

/// Locations, threads and observed values keep their indices. Local `n` of a thread is its register `n`.
pub(crate) fn expand(_test: &Test, _backend: &Backend) -> Result<Program, ExpandError> {
    todo!()
}
