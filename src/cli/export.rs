//! `litmus export`.

use crate::error::Error;
use crate::exit::Exit;

/// Write a test as a herd file, a C program or a loom test
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus export` is not built yet"))
}
