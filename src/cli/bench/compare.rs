//! `litmus bench compare`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::cli::terminal;
use crate::read::input::Source;
use crate::tools::bench::{Compared, Numbers, output};

/// Compare two files of numbers, such as pgbench results
///
/// Each has a number on every line, and `#` starts a comment.
#[derive(Debug, clap::Args)]
pub(super) struct Compare {
    /// The base
    a: PathBuf,
    /// What is compared with it
    b: PathBuf,

    /// Which of the columns, separated by blanks, has the numbers
    #[arg(long, short = 'C', value_name = "N", default_value = "1")]
    column: NonZeroUsize,

    /// What goes to standard output
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    format: Format,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

impl Compare {
    pub(super) fn run(&self) -> Result<Exit, Error> {
        let read = |path| Numbers::parse(&Source::read(path)?, self.column);
        let compared = Compared::new(read(&self.a)?, read(&self.b)?);
        match self.format {
            Format::Human => terminal::print(output::describe(&compared))?,
            Format::Json => terminal::print_raw(output::json(&compared))?,
        }
        Ok(Exit::Success)
    }
}
