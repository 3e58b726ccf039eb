//! `litmus repro`.

use crate::error::Error;
use crate::exit::Exit;

/// Run a scenario over its variants, or replay a saved failure
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus repro` is not built yet"))
}
