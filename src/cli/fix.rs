//! `litmus fix`.

use crate::error::Error;
use crate::exit::Exit;

/// Find the cheapest change that repairs a backend or a test
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus fix` is not built yet"))
}
