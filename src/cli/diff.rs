//! `litmus diff`.

use crate::error::Error;
use crate::exit::Exit;

/// Search for a program that tells two backends apart
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus diff` is not built yet"))
}
