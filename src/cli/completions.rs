//! `litmus completions`.

use crate::error::Error;
use crate::exit::Exit;

/// Print completions for a shell
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus completions` is not built yet"))
}
