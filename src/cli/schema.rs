//! `litmus schema`.

use crate::error::Error;
use crate::exit::Exit;

/// Print the JSON Schema of a file format
#[derive(Debug, clap::Args)]
pub(super) struct Args {}

pub(super) fn run(_args: Args) -> Result<Exit, Error> {
    Err(Error::input("`litmus schema` is not built yet"))
}
