//! `litmus init`.

use crate::error::Error;
use crate::exit::Exit;

/// Start a project with a test, a backend and a CI workflow
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus init` is not built yet"))
}
