//! `litmus man`.

use std::io::{self, Write};
use std::path::PathBuf;

use clap::CommandFactory;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

use super::{Cli, terminal};
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::files;

const EXAMPLES: &str = "\
Examples:
  litmus man run | man -l -
  litmus man --dir ~/.local/share/man/man1";

/// Print the manual page
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The page of this command
    command: Option<String>,

    /// Write every page into this directory
    #[arg(long, value_name = "DIR", conflicts_with = "command")]
    dir: Option<PathBuf>,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let mut root = Cli::command().disable_help_subcommand(true);
    root.build();
    if let Some(directory) = &args.dir {
        write_all(&root, directory)?;
        return Ok(Exit::Success);
    }
    let find = |name: &String| {
        root.find_subcommand(name)
            .ok_or_else(|| Error::input(format!("there is no command `{name}`: see `litmus --help`")))
    };
    let command = args.command.as_ref().map_or(Ok(&root), find)?;
    terminal::stream(|out| page(command, out))?;
    Ok(Exit::Success)
}

fn write_all(command: &clap::Command, directory: &std::path::Path) -> Result<(), Error> {
    let name = Man::new(command.clone()).get_filename();
    files::write_with(&directory.join(name), |out| page(command, out))?;
    command.get_subcommands().try_for_each(|command| write_all(command, directory))
}

/// The examples get a section in which lines stay as they are.
fn page(command: &clap::Command, out: &mut dyn Write) -> io::Result<()> {
    let without_examples = command.clone().after_help(None::<&str>).after_long_help(None::<&str>);
    Man::new(without_examples).source(concat!("litmus ", env!("CARGO_PKG_VERSION"))).render(out)?;
    let Some(examples) = command.get_after_long_help().or(command.get_after_help()) else { return Ok(()) };
    let mut roff = Roff::new();
    roff.control("SH", ["EXAMPLES"]).control("nf", []);
    for line in examples.to_string().lines().filter(|&line| line != "Examples:") {
        roff.text([roman(line)]);
    }
    roff.control("fi", []).to_writer(out)
}
