//! `litmus man`.

use crate::error::Error;
use crate::exit::Exit;

/// Print the manual page
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus man` is not built yet"))
}
