//! `litmus doctor`.

use crate::error::Error;
use crate::exit::Exit;

/// List the compilers, emulators and headers found
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus doctor` is not built yet"))
}
