//! `litmus pack`.

use crate::error::Error;
use crate::exit::Exit;

/// Write a bundle that runs on a machine that cannot be reached
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus pack` is not built yet"))
}
