//! `litmus run`.

use crate::error::Error;
use crate::exit::Exit;

/// Check tests against backends on architectures
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus run` is not built yet"))
}
