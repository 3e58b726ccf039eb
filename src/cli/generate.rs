//! `litmus gen`.

use std::path::PathBuf;

use strum::VariantArray;

use super::options::Jobs;
use super::terminal;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::text::{counted, shell_word, thousands};
use crate::program::Operation;
use crate::read::backend::Backend;
use crate::tools::search::generate::{Cycle, Settings, generate};

const EXAMPLES: &str = "\
Examples:
  litmus gen --out generated
  litmus gen --out generated --threads 3,4 --count 1000 --seed 7
  litmus gen --out mp --cycle 'PodWW Rfe PodRR Fre' --op read,write,read_barrier,write_barrier";

/// Write families of tests from cycles of relations
///
/// Each test asks for the outcome that shows its cycle. It forbids that outcome if the contract rules
/// it out in RC11 and on every architecture, and else allows it. The same arguments give the same tests.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// The directory to write to
    #[arg(long, short = 'o', value_name = "DIR", default_value = "generated", value_hint = clap::ValueHint::DirPath)]
    out: PathBuf,

    /// A cycle in diy7's notation, such as 'PodWR Fre PodWR Fre'; repeat it for several
    #[arg(long = "cycle", value_name = "CYCLE")]
    cycles: Vec<Cycle>,

    /// Take every critical cycle of this many threads, separated by commas
    #[arg(
        long,
        value_name = "N",
        value_delimiter = ',',
        default_value = "2,3",
        conflicts_with = "cycles",
        value_parser = clap::value_parser!(u8).range(2..=6)
    )]
    threads: Vec<u8>,

    #[command(flatten)]
    operations: Operations,

    /// The most tests to write
    #[arg(long, short = 'n', value_name = "N", default_value_t = 100, value_parser = clap::value_parser!(u32).range(1..=1_000_000))]
    count: u32,

    /// Decides which members of each family are taken
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,

    /// The backend that states the contract, by name or file
    #[arg(long, value_name = "BACKEND", default_value = "traditional")]
    contract: String,

    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Debug, clap::Args)]
pub(super) struct Operations {
    /// Use only these operations, separated by commas [default: all]
    #[arg(long = "op", value_name = "OPERATION", value_delimiter = ',', value_parser = operation)]
    pub operations: Vec<Operation>,
}

fn operation(name: &str) -> Result<Operation, String> {
    name.trim()
        .parse()
        .map_err(|_| crate::read::input::suggestion(name, Operation::VARIANTS.iter().map(<&str>::from)))
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    args.jobs.install()?;
    let critical = || args.threads.iter().flat_map(|&threads| Cycle::critical(threads.into())).collect();
    let settings = Settings {
        cycles: if args.cycles.is_empty() { critical() } else { args.cycles.clone() },
        operations: args.operations.operations,
        count: args.count as usize,
        seed: args.seed,
        contract: Backend::find(&args.contract)?,
    };
    let tests = generate(&settings)?;
    for test in &tests {
        if crate::base::interrupt::requested() {
            terminal::warning("interrupted: not every test was written");
            return Ok(Exit::Inconclusive);
        }
        crate::base::files::write(&args.out.join(format!("{}.yaml", test.name)), &test.yaml)?;
    }
    let (all, forbidding) = (tests.len() as u64, tests.iter().filter(|test| test.forbids).count() as u64);
    terminal::print(format!(
        "Wrote {} to {}: {} forbid their outcome, and {} allow it.{}\n",
        counted(all, "test"),
        shell_word(&args.out.to_string_lossy()),
        thousands(forbidding),
        thousands(all - forbidding),
        if tests.len() < settings.count { " These families have no more." } else { "" },
    ))?;
    Ok(Exit::Success)
}
