//! `litmus show`.

mod standard;

use itertools::{Either, Itertools};

use super::options::{Arches, Backends, Compilers};
use super::terminal;
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::engines::compiled;
use crate::judge::lint;
use crate::judge::run;
use crate::program::Operation;
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::read::suite;
use crate::translate::toolchain::Toolchain;

const EXAMPLES: &str = "\
Examples:
  litmus show message-passing                  the C, and each architecture's instructions
  litmus show my.yaml -b traditional -a rv64   for one backend and architecture
  litmus show -b stdatomic                     every operation of a backend
  litmus show --source handoff > mine.yaml     a built-in test, to start from
  litmus show --compiled read compare_exchange -b stdatomic,postgres -a riscv64";

/// The other targets differ from these in few instructions, and are shown when they are named.
const SHOWN: [Arch; 4] = [Arch::X86_64, Arch::Aarch64, Arch::Aarch64Lse, Arch::Riscv64];

/// Show what a test expands to, as C and as instructions
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("arches", |arch| arch.help("Architectures, separated by commas [default: all; with --compiled, this machine's]")))]
pub(super) struct Args {
    /// Built-in tests, YAML files or operations [default: every operation]
    #[arg(value_name = "TEST|FILE|OPERATION", value_hint = clap::ValueHint::FilePath)]
    names: Vec<String>,

    #[command(flatten)]
    backends: Backends,

    #[command(flatten)]
    arches: Arches,

    /// Show what real compilers emit, in place of the standard mappings (--cc and --cflags imply it)
    #[arg(long)]
    compiled: bool,

    #[command(flatten)]
    compilers: Compilers,

    /// Print the YAML of the test, or with no test, of the backend
    #[arg(long, conflicts_with_all = ["compiled", "cc", "cflags", "arches"])]
    source: bool,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let (operations, names): (Vec<Operation>, Vec<&String>) = args
        .names
        .iter()
        .partition_map(|name| name.parse::<Operation>().map_or(Either::Right(name), Either::Left));
    let tests: Vec<Test> = names.into_iter().map(|name| suite::find(name)).try_collect()?;
    let backends = run::backends(&args.backends.backends)?;
    if args.source {
        let mut sources = tests.iter().map(|test| test.source.text()).collect_vec();
        sources.extend(backends.iter().filter(|_| tests.is_empty()).map(|backend| backend.sources[0].text()));
        terminal::print_raw(sources.join("---\n"))?;
        return Ok(Exit::Success);
    }
    tests.iter().flat_map(lint::warnings).for_each(terminal::warning);
    let mut subjects = tests.iter().map(compiled::Subject::Test).collect_vec();
    if tests.is_empty() || !operations.is_empty() {
        subjects.push(compiled::Subject::Operations(&operations));
    }
    let sections: Vec<String> =
        subjects.iter().map(|subject| show(subject, &backends, &args)).try_collect()?;
    terminal::print(sections.join("\n"))?;
    Ok(Exit::Success)
}

fn show(subject: &compiled::Subject, backends: &[Backend], args: &Args) -> Result<String, Error> {
    let Compilers { cc, cflags } = &args.compilers;
    if args.compiled || !cc.is_empty() || !cflags.is_empty() {
        let toolchains = Toolchain::matrix(&args.arches.or_host()?, cc, cflags)?;
        return Ok(compiled::side_by_side(subject, backends, &toolchains, terminal::width())?);
    }
    let arches = Some(args.arches.named()).filter(|named| !named.is_empty()).unwrap_or(SHOWN.to_vec());
    let sections = backends.iter().map(|backend| match subject {
        compiled::Subject::Test(test) => standard::test(test, backend, &arches),
        compiled::Subject::Operations(operations) => standard::operations(operations, backend, &arches),
    });
    sections.process_results(|mut sections| sections.join("\n"))
}
