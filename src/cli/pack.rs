//! `litmus pack`.

use std::path::PathBuf;

use itertools::Itertools;

use super::options::{Arches, Backends, Tests};
use super::{machines, terminal};
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::text::{counted, shell_word};
use crate::judge::config::Config;
use crate::judge::results::TestResult;
use crate::judge::run::{self, Selection, Subject};
use crate::program::findings::{Compiler, Engine, EngineResult, Status};
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::tools::pack::{Bundle, Launched, Packed};
use crate::translate::toolchain::Toolchain;

const EXAMPLES: &str = "\
Examples:
  litmus pack --arch riscv64 --backend stdatomic,traditional --output board
  litmus pack --tag contract --arch aarch64 --source-only --time 10s

Carry the directory over and start its run.sh. That leaves a results file, which
`litmus report` and `litmus merge` read.";

/// Write a bundle that runs on a machine that cannot be reached
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    tests: Tests,
    #[command(flatten)]
    backends: Backends,
    #[command(flatten)]
    arches: Arches,

    /// The directory to make
    #[arg(long, short = 'o', value_name = "DIR", default_value = "litmus-bundle")]
    output: PathBuf,

    /// The C compiler [default: the first found for the architecture]
    #[arg(long, value_name = "CC")]
    cc: Option<String>,

    /// Compiler flags, as one argument [default: -O2]
    #[arg(long, value_name = "FLAGS", allow_hyphen_values = true)]
    cflags: Option<String>,

    /// Compile nothing: the machine's own compiler builds the tests
    #[arg(long, conflicts_with_all = ["cc", "cflags"])]
    source_only: bool,

    #[command(flatten)]
    budget: machines::Budget,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let config = Config::find()?;
    let arch = args.arch(&config)?;
    let place = shell_word(&args.output.to_string_lossy());
    if args.output.exists() && !args.output.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Error::input(format!(
            "{place} exists already: remove it, or name another with --output"
        )));
    }
    let or =
        |flag: &[String], configured: &[String]| if flag.is_empty() { configured } else { flag }.to_vec();
    let Selection { subjects, errors, left_out } = args.tests.select(&config)?;
    crate::report::left_out(&left_out).into_iter().for_each(terminal::warning);
    errors.into_iter().next().map_or(Ok(()), Err)?;
    if subjects.iter().any(|subject| matches!(subject, Subject::Herd(_))) {
        terminal::warning("herd files do not run on hardware, and are left out");
    }
    let toolchain = args.toolchain(arch, &config)?;
    let mut bundle = Bundle::new(arch, toolchain.as_ref());
    let backends = run::backends(&or(&args.backends.backends, &config.backend))?;
    for backend in backends.iter().filter(|_| subjects.iter().any(|subject| subject.test().is_some())) {
        let tests = run::Offer::new(backend, arch, toolchain.as_slice()).tests(&subjects)?;
        let packed = tests.iter().map(|test| packed(test, backend, arch, toolchain.as_ref(), &config));
        bundle.add(backend, packed.collect())?;
    }
    for test in subjects.iter().filter_map(Subject::program) {
        let toolchain = toolchain.as_ref().ok_or_else(|| {
            Error::input(
                "--source-only cannot pack a program: leave it out, or copy the sources and run litmus there",
            )
        })?;
        for (backend, launch) in run::program::launches(test, &backends, toolchain)? {
            let result = run::program::blank(test, backend, arch);
            let compiler = test.sources().map(|_| launch.toolchain.describe());
            let known = known(&result, false, backend, compiler.clone(), &config);
            bundle.add_program(&launch, Launched { result, compiler, known }, &args.budget.budget())?;
        }
    }
    let cases = bundle.cases() as u64;
    if cases == 0 {
        return Err(Error::input("none of these tests can run on hardware with these backends"));
    }
    bundle.write(&args.output, &args.budget.budget(), args.budget.seed)?;
    let what = counted(cases, "test");
    terminal::print(format!(
        "Packed {what} for {arch} in {place}. Copy it to the machine and start its run.sh.\n"
    ))?;
    Ok(Exit::Success)
}

fn packed<'a>(
    test: &'a Test,
    backend: &Backend,
    arch: Arch,
    toolchain: Option<&Toolchain>,
    config: &Config,
) -> Packed<'a> {
    let result = run::blank(test, backend, arch);
    let known = known(&result, test.built_in, Some(backend), toolchain.map(Toolchain::describe), config);
    Packed { test, result, known }
}

/// Why a failure on hardware would be accepted.
fn known(
    result: &TestResult,
    built_in: bool,
    backend: Option<&Backend>,
    compiler: Option<Compiler>,
    config: &Config,
) -> Option<String> {
    let failure = EngineResult { compiler, ..EngineResult::new(Engine::Hardware, Status::Broken) };
    let mut entries = config.known.iter().chain(backend.iter().flat_map(|backend| &backend.known));
    entries.find(|entry| run::covers(entry, result, built_in, &failure)).map(|entry| entry.why.clone())
}

impl Args {
    fn arch(&self, config: &Config) -> Result<Arch, Error> {
        let configured = crate::judge::config::Arches::each(&config.arch);
        let arches = if self.arches.named().is_empty() && !configured.is_empty() {
            configured
        } else {
            self.arches.or_host()?
        };
        let only = arches.into_iter().exactly_one();
        only.map_err(|_| Error::input("a bundle is for one architecture: name it with --arch"))
    }

    /// Of the compilers and flags in `litmus.yaml`, it takes the first.
    fn toolchain(&self, arch: Arch, config: &Config) -> Result<Option<Toolchain>, Error> {
        if self.source_only {
            return Ok(None);
        }
        let flags = self
            .cflags
            .as_ref()
            .or(config.cflags.first())
            .map_or(Some(Vec::new()), |text| shlex::split(text));
        let flags = flags.ok_or_else(|| Error::input("--cflags has a quote that is never closed"))?;
        let cc = self.cc.as_ref().or(config.cc.first());
        Ok(Some(Toolchain::new(arch, cc.map(String::as_str), &flags)?))
    }
}
