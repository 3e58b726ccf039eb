//! `litmus bench`.

use crate::error::Error;
use crate::exit::Exit;

/// Measure what each backend costs
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus bench` is not built yet"))
}
