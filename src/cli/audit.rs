//! `litmus audit`.

use itertools::Itertools;

use super::options::{Arches, Bounds, Compilers, Engines, Jobs};
use super::terminal;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::judge::config::Config;
use crate::judge::run::{self, Settings, Subject};
use crate::read::backend::Backend;
use crate::read::input::{ErrorKind, InputError};
use crate::read::program::ProgramTest;
use crate::tools::audit::{self, Audit, Examined, Request};

const EXAMPLES: &str = "\
Examples:
  litmus audit ring.c --call load_relaxed --arch aarch64,riscv64
  litmus audit lock.yaml queue.yaml --call my_read_u32,my_read_u64 --cc gcc,clang
  litmus audit ring.c --call litmus_read_u32 --backend stdatomic-relaxed-read --format json

Build the programs with the operation as weak as you would like it to be. Each call is then safe in them,
needs more, or is not reached. It exits 1 if a program fails as it is, and 3 if a call is undecided.";

/// List each call of an operation, and whether programs need more order there
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// C or C++ sources with a main, or YAML tests with `program`
    #[arg(value_name = "PROGRAM", required = true, value_hint = clap::ValueHint::FilePath)]
    programs: Vec<String>,

    /// The functions or macros that are the operation, separated by commas
    #[arg(long = "call", value_name = "NAME", required = true, value_delimiter = ',', value_parser = identifier)]
    names: Vec<String>,

    /// The backend, for a program that calls the operations of <litmus.h> [default: stdatomic]
    #[arg(long, short, value_name = "BACKEND")]
    backend: Option<String>,

    #[command(flatten)]
    arches: Arches,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    compilers: Compilers,

    /// How the audit is printed
    #[arg(long, short, value_name = "FORMAT", default_value = "human")]
    format: Format,

    #[command(flatten)]
    bounds: Bounds,
    #[command(flatten)]
    jobs: Jobs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

fn identifier(text: &str) -> Result<String, String> {
    let is_word = !text.is_empty() && text.chars().all(|letter| letter.is_alphanumeric() || letter == '_');
    is_word.then(|| text.to_owned()).ok_or_else(|| "give the bare name of a function or a macro".to_owned())
}

fn program(name: &str) -> Result<ProgramTest, Error> {
    match Subject::find(name)? {
        Subject::Program(test) => Ok(*test),
        other => {
            Err(InputError::new(ErrorKind::Invalid, "an audit takes a program, not a test with `threads`")
                .in_file(other.source().path())
                .help("`litmus fix` finds what such a test needs")
                .into())
        }
    }
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let config = Config::find()?;
    let programs: Vec<ProgramTest> = args.programs.iter().unique().map(|name| program(name)).try_collect()?;
    let name = args.backend.as_ref().or(config.backend.first());
    let backend = Backend::find(name.map_or(run::DEFAULT_BACKEND, String::as_str))?;
    let settings = args.settings(&config)?;
    args.jobs.install()?;

    let request = Request { names: &args.names, backend: &backend, settings: &settings };
    let examined: Vec<Examined> = {
        let progress = terminal::progress("Auditing", programs.len() as u64);
        programs
            .iter()
            .map(|test| progress.step(&test.name, || audit::examine(test, &request)))
            .try_collect()?
    };
    let is_stopped = run::stop_requested(&settings.options).is_some();
    if !examined.iter().any(Examined::has_calls) && !is_stopped {
        return Err(Error::input(format!(
            "no source or header of these programs calls {}: give --call the name as the callers write it",
            args.names.join(" or ")
        )));
    }
    let here = std::env::current_dir().and_then(|here| here.canonicalize()).unwrap_or_default();
    let found = Audit::new(&args.names, examined, &here);
    match args.format {
        Format::Human => terminal::print(audit::render(&found, terminal::width()))?,
        Format::Json => terminal::print_raw(serde_json::to_string(&found).map_err(Error::tool)? + "\n")?,
    }
    Ok(found.exit())
}

impl Args {
    /// The project's targets and bounds, with the flags laid over them. Its engines may be incomplete ones.
    fn settings(&self, config: &Config) -> Result<Settings, Error> {
        let project = Settings::of(config)?;
        let or = |flag: &[String], configured| if flag.is_empty() { configured } else { flag.to_vec() };
        let (named, mut options) = (self.arches.named(), self.bounds.options());
        options.unroll = self.bounds.unroll.unwrap_or(project.options.unroll);
        options.c_model = self.bounds.c_model.unwrap_or(project.options.c_model);
        options.deadline = options.deadline.or(project.options.deadline);
        Ok(Settings {
            arches: if named.is_empty() { project.arches } else { named },
            engines: self.engines.engines.iter().copied().unique().collect(),
            options: self.bounds.adopt(options),
            cc: or(&self.compilers.cc, project.cc),
            cflags: or(&self.compilers.cflags, project.cflags),
            ..Settings::default()
        })
    }
}
