//! `litmus gen`.

use crate::error::Error;
use crate::exit::Exit;

/// Write families of tests from cycles of relations
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus gen` is not built yet"))
}
