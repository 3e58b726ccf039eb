//! `litmus merge`.

use crate::error::Error;
use crate::exit::Exit;

/// Add up saved results
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus merge` is not built yet"))
}
