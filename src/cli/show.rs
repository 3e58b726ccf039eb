//! `litmus show`.

use crate::error::Error;
use crate::exit::Exit;

/// Show what a test expands to, as C and as instructions
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus show` is not built yet"))
}
