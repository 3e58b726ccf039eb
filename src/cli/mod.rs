//! The command line: one file per command, each a thin layer over the library.

mod audit;
mod baseline;
mod bench;
mod completions;
mod diff;
mod doctor;
mod explain;
mod export;
mod fix;
mod gate;
mod generate;
mod herd;
mod init;
mod list;
mod machines;
mod man;
mod merge;
mod options;
mod output;
mod pack;
mod progress;
mod report;
mod repro;
mod run;
mod schema;
mod show;
mod terminal;
mod values;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::interrupt;

const EXAMPLES: &str = "\
Examples:
  litmus run --backend stdatomic --arch riscv64    Check the built-in suite
  litmus run my-test.yaml --arch all               Check your own test everywhere
  litmus repro lost-tuple --arch riscv64           See a real bug, and what hides it
  litmus init                                      Start a project

Exit codes: 0 passed, 1 broken, 2 bad input, 3 inconclusive, 4 a tool or a machine failed.";

/// Tells whether a C atomics layer is correct on aarch64, riscv64 and x86-64
#[derive(Debug, Parser)]
#[command(name = "litmus", version, after_help = EXAMPLES, max_term_width = 110)]
#[command(styles = terminal::HELP_STYLES)]
struct Cli {
    #[command(subcommand)]
    command: Command,

    /// When to use colour; `auto` honours NO_COLOR
    #[arg(long, global = true, value_name = "WHEN", default_value = "auto", help_heading = "Display")]
    color: clap::ColorChoice,
}

#[derive(Debug, Subcommand)]
enum Command {
    Run(Box<run::Args>),
    List(Box<list::Args>),
    Show(Box<show::Args>),
    Explain(Box<explain::Args>),
    Repro(Box<repro::Args>),
    Diff(Box<diff::Args>),
    Fix(Box<fix::Args>),
    Audit(Box<audit::Args>),
    Gen(Box<generate::Args>),
    Bench(Box<bench::Args>),
    Export(Box<export::Args>),
    Pack(Box<pack::Args>),
    Merge(Box<merge::Args>),
    Report(Box<report::Args>),
    Init(Box<init::Args>),
    Doctor(Box<doctor::Args>),
    Schema(Box<schema::Args>),
    Completions(Box<completions::Args>),
    Man(Box<man::Args>),
}

impl Command {
    /// Whether it has work to keep or to clean up after Ctrl-C. The others just end.
    fn stops_by_itself(&self) -> bool {
        use Command::{Bench, Completions, Init, List, Man, Merge, Report, Schema};
        match self {
            Bench(args) => args.measures(),
            List(_) | Merge(_) | Report(_) | Init(_) | Schema(_) | Completions(_) | Man(_) => false,
            _ => true,
        }
    }

    fn run(self) -> Result<Exit, Error> {
        match self {
            Command::Run(args) => run::run(*args),
            Command::List(args) => list::run(*args),
            Command::Show(args) => show::run(*args),
            Command::Explain(args) => explain::run(*args),
            Command::Repro(args) => repro::run(*args),
            Command::Diff(args) => diff::run(*args),
            Command::Fix(args) => fix::run(*args),
            Command::Audit(args) => audit::run(*args),
            Command::Gen(args) => generate::run(*args),
            Command::Bench(args) => bench::run(*args),
            Command::Export(args) => export::run(*args),
            Command::Pack(args) => pack::run(*args),
            Command::Merge(args) => merge::run(*args),
            Command::Report(args) => report::run(*args),
            Command::Init(args) => init::run(*args),
            Command::Doctor(args) => doctor::run(*args),
            Command::Schema(args) => schema::run(*args),
            Command::Completions(args) => completions::run(*args),
            Command::Man(args) => man::run(*args),
        }
    }
}

/// Runs the command line of this process.
pub fn main() -> ExitCode {
    let cli = Cli::parse_from(herd::respelled(std::env::args_os()));
    terminal::choose_colour(cli.color);
    let installed = if cli.command.stops_by_itself() { interrupt::install() } else { Ok(()) };
    let exit = installed.map_err(Error::tool).and_then(|()| cli.command.run());
    let exit = exit.unwrap_or_else(|error| {
        terminal::error(&error);
        // Whatever tool failed then was only cut short.
        if error.exit() == Exit::Tool && interrupt::stopping() { Exit::Inconclusive } else { error.exit() }
    });
    ExitCode::from(exit.code())
}
