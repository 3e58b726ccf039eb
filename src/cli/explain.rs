//! `litmus explain`.

use crate::error::Error;
use crate::exit::Exit;

/// Tell why a test fails, in its own lines
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus explain` is not built yet"))
}
