//! `litmus report`.

use crate::error::Error;
use crate::exit::Exit;

/// Print saved results in any format
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus report` is not built yet"))
}
