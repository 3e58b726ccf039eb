//! `litmus schema`.

use super::terminal;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::judge::{config, results};
use crate::read::{backend, lang};

const EXAMPLES: &str = "\
Examples:
  litmus schema test > test.schema.json

For completion in an editor, then start each test with this line:
  # yaml-language-server: $schema=test.schema.json";

/// Print the JSON Schema of a file format
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The format to describe
    kind: Kind,
}

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(super) enum Kind {
    /// A test's YAML
    Test,
    /// A backend's YAML
    Backend,
    /// litmus.yaml
    Config,
    /// What `litmus run --format json` prints
    Results,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    terminal::print_raw(text(args.kind))?;
    Ok(Exit::Success)
}

pub(super) fn text(kind: Kind) -> String {
    let schema = match kind {
        Kind::Test => lang::schema(),
        Kind::Backend => backend::schema(),
        Kind::Config => config::schema(),
        Kind::Results => results::schema(),
    };
    format!("{:#}\n", schema.as_value())
}
