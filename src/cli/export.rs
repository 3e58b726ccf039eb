//! `litmus export`.

use std::path::PathBuf;
use std::time::Duration;

use super::options::{Bounds, host};
use super::terminal;
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::files;
use crate::engines::{hardware, interleave};
use crate::program::Program;
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::read::suite;
use crate::tools::herd;
use crate::translate::emit::{Layer, portable_operations};
use crate::translate::toolchain::litmus_header;
use crate::translate::{expand, mapping};

const EXAMPLES: &str = "\
Examples:
  litmus export message-passing --to herd --arch riscv64 -o mp.litmus    RISC-V code for herd7
  litmus export my-test.yaml --to herd --engine c11                      C, for herd7's rc11.cat
  litmus export my-test.yaml --to c --backend traditional -o test.c      a program for a real machine
  litmus export my-test.yaml --to loom -o tests/loom.rs                  a test for a Rust project
  litmus export --to header --backend traditional -o litmus.h            <litmus.h> for any compiler";

const SEARCH_TIME: Duration = Duration::from_secs(10);

/// Write a test as a herd file, a C program or a loom test, or write litmus.h
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
#[command(mut_arg("timeout", |arg| arg.help("How long to search for the values that a herd condition must list [default: 10s]")))]
pub(super) struct Args {
    /// A built-in test by name, or a YAML file
    #[arg(value_name = "TEST|FILE", value_hint = clap::ValueHint::FilePath)]
    #[arg(required_if_eq_any = [("to", "herd"), ("to", "c"), ("to", "loom")])]
    test: Option<String>,

    /// What to write
    #[arg(long, value_name = "KIND")]
    to: Kind,

    /// The backend, by name or file
    #[arg(long, short = 'b', default_value = "stdatomic")]
    backend: String,

    /// x86_64, aarch64, aarch64-lse, aarch64-rcpc, riscv64 or riscv64-llsc [default: this machine's]
    #[arg(long, short = 'a', value_parser = one_arch)]
    arch: Option<Arch>,

    /// Whose program a herd file has [default: isa]
    #[arg(long, short = 'e')]
    engine: Option<Level>,

    /// Write to this file, and not to standard output
    #[arg(long, short = 'o', value_name = "FILE", value_hint = clap::ValueHint::FilePath)]
    output: Option<PathBuf>,

    #[command(flatten)]
    bounds: Bounds,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Kind {
    /// A `.litmus` file for herd7
    Herd,
    /// A stand-alone program that runs the test many times and counts its outcomes
    C,
    /// A Rust test for the loom crate
    Loom,
    /// `<litmus.h>` with the backend's operations, for building a program without litmus. It takes no test
    Header,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Level {
    /// C11's atomics, as a C test
    C11,
    /// The architecture's instructions, by the standard mapping
    Isa,
}

fn one_arch(name: &str) -> Result<Arch, &'static str> {
    name.parse()
        .or(Err("name one architecture: x86_64, aarch64, aarch64-lse, aarch64-rcpc, riscv64 or riscv64-llsc"))
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    if args.engine.is_some() && args.to != Kind::Herd {
        return Err(Error::input("--engine chooses what a herd file has: use it with `--to herd`"));
    }
    let (test, backend) = (args.test.as_deref().map(suite::find).transpose()?, Backend::find(&args.backend)?);
    let arch = || args.arch.map_or_else(host, Ok);
    let text = match (args.to, test) {
        (Kind::Header, Some(_)) => {
            return Err(Error::input("<litmus.h> is the same for every test: name none"));
        }
        (_, None) => litmus_header(&portable_operations(&Layer::new(&backend, arch()?))),
        (Kind::Herd, Some(test)) => {
            let arch = (args.engine != Some(Level::C11)).then(arch).transpose()?;
            let bounds = Bounds { timeout: args.bounds.timeout.or(Some(SEARCH_TIME)), ..args.bounds.clone() };
            match herd_file(&test, &backend, arch, bounds)? {
                Err(error @ herd::WriteError::CutShort) => {
                    terminal::error(error);
                    return Ok(Exit::Inconclusive);
                }
                text => text.map_err(Error::input)?,
            }
        }
        (Kind::C, Some(test)) => {
            hardware::standalone(&[&test], &Layer::new(&backend, arch()?)).map_err(Error::input)?
        }
        (Kind::Loom, Some(test)) => {
            interleave::loom_test(&expanded(&test, &backend)?, &test.name).map_err(Error::input)?
        }
    };
    match &args.output {
        Some(path) => files::write(path, text)?,
        None => terminal::print_raw(&text)?,
    }
    Ok(Exit::Success)
}

fn expanded(test: &Test, backend: &Backend) -> Result<Program, Error> {
    expand::expand(test, backend).map_err(Error::input)
}

fn herd_file(
    test: &Test,
    backend: &Backend,
    arch: Option<Arch>,
    bounds: Bounds,
) -> Result<Result<String, herd::WriteError>, Error> {
    let program = expanded(test, backend)?;
    if arch == Some(Arch::Aarch64Outline) {
        return Err(Error::input("outline atomics are two programs: export `aarch64` and `aarch64-lse`"));
    }
    if arch == Some(Arch::Riscv64Ztso) {
        return Err(Error::input(
            "a herd file cannot ask for Ztso, and would be judged without it: export `riscv64`",
        ));
    }
    let mapped = arch.map(|arch| mapping::standard(&program, arch)).unwrap_or_default();
    let program = mapped.first().unwrap_or(&program);
    let allow = test.allow.as_ref().map(|clause| &clause.condition);
    let export = herd::Export {
        name: &test.name,
        about: &test.about,
        program,
        isa: arch.map(Arch::isa),
        allow,
        options: bounds.options(),
    };
    Ok(terminal::progress("Listing", 0).step(&test.name, || export.text()))
}
