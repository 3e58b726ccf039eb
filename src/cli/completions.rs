//! `litmus completions`.

use clap::CommandFactory;
use clap::builder::PossibleValuesParser;
use strum::VariantArray;

use super::{Cli, terminal};
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::exit::Exit;

const EXAMPLES: &str = "\
Examples:
  litmus completions bash > ~/.local/share/bash-completion/completions/litmus
  litmus completions zsh > ~/.zfunc/_litmus
  litmus completions fish > ~/.config/fish/completions/litmus.fish";

/// Print completions for a shell
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The shell
    shell: clap_complete::Shell,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let mut command = Cli::command().mut_subcommands(|command| command.mut_args(with_architectures));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut command, "litmus", &mut script);
    terminal::print_raw(script)?;
    Ok(Exit::Success)
}

/// `--arch` has a parser of its own, for the aliases, which lists no values.
fn with_architectures(flag: clap::Arg) -> clap::Arg {
    if flag.get_long() != Some("arch") {
        return flag;
    }
    flag.value_parser(PossibleValuesParser::new(Arch::VARIANTS.iter().map(<&str>::from).chain(["all"])))
}
