//! `litmus list`.

use crate::error::Error;
use crate::exit::Exit;

/// List the built-in tests, backends and scenarios
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus list` is not built yet"))
}
