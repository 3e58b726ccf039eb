//! `litmus repro`.

use std::path::{Path, PathBuf};

use itertools::Itertools;

use super::options::{Arches, Backends, Bounds, Compilers, Engines, Jobs};
use super::{explain, machines, terminal};
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::text::one_line;
use crate::judge::config::Config;
use crate::judge::run::Settings;
use crate::read::backend::Backend;
use crate::report::style::{BAD, HEADING};
use crate::tools::repro::postgres::{self, Survey};
use crate::tools::repro::{self, Changes, MAX_WORKERS, Replayed, SavedFailure, Scenario, Table, Workers};

const EXAMPLES: &str = "\
Examples:
  litmus repro                                       List the scenarios
  litmus repro lost-tuple --arch riscv64             The table of a real bug, with the reason
  litmus repro hash-join --arch x86_64 --processes   Lose rows on this machine
  litmus repro lost-tuple --backend my-port.yaml     The same tests with your backend
  litmus repro ck-ring                               Check the installed Concurrency Kit's ring
  litmus repro postgres --source postgresql-15.18    Check a PostgreSQL tree's own locks and queues
  litmus repro failure.json --backend my-port.yaml   Replay a saved failure

A scenario exits 0 once its table is complete. A saved failure exits 1 while the bug is there, and 0
when it has gone, so that it serves as a regression test and under `git bisect run`.";

/// Run a scenario over its variants, or replay a saved failure
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    /// A scenario, one of its tests, or a file from `litmus explain --save` [default: list the scenarios]
    #[arg(value_name = "NAME|FILE", value_hint = clap::ValueHint::FilePath)]
    name: Option<String>,

    #[command(flatten)]
    backends: Backends,
    #[command(flatten)]
    arches: Arches,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    compilers: Compilers,

    /// How a scenario's table is printed
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    format: Format,

    #[command(flatten)]
    bounds: Bounds,
    #[command(flatten)]
    jobs: Jobs,

    /// For `postgres`: the source tree
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath, help_heading = "PostgreSQL")]
    source: Option<PathBuf>,

    /// For `postgres`: clients, separated by commas [default: all but lwlock-three]
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',', help_heading = "PostgreSQL")]
    clients: Vec<String>,

    /// Run a hash join's workers as processes over shared memory, and not as threads
    #[arg(long, help_heading = "Hardware")]
    processes: bool,

    /// How many workers a hash join has, an even number [default: one per core, from 2 to 8; simulated, 2]
    #[arg(long, value_name = "N", value_parser = workers, help_heading = "Hardware")]
    workers: Option<u32>,

    #[command(flatten)]
    machines: machines::Machines,
    #[command(flatten)]
    budget: machines::Budget,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Human,
    Json,
}

fn workers(text: &str) -> Result<u32, String> {
    let fits = |count: &u32| (2..=MAX_WORKERS).contains(count) && count.is_multiple_of(2);
    text.parse().ok().filter(fits).ok_or_else(|| format!("give an even number from 2 to {MAX_WORKERS}"))
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    if args.name.as_deref() == Some(postgres::NAME) {
        return args.postgres();
    } else if args.source.is_some() || !args.clients.is_empty() {
        return Err(Error::input("--source and --client are for `litmus repro postgres`"));
    }
    let Some(name) = &args.name else {
        let width = terminal::width();
        terminal::print(repro::listing(&Scenario::all()?, width) + &postgres::listing(width))?;
        return Ok(Exit::Success);
    };
    args.jobs.install()?;
    match Scenario::find(name) {
        Ok(scenario) => args.scenario(scenario),
        Err(_) if Path::new(name).exists() || name.contains(['/', '.']) => args.replay(Path::new(name)),
        Err(unknown) => Err(unknown.into()),
    }
}

impl Args {
    /// Of `litmus.yaml` only the machines apply: a scenario and a saved failure bring the rest.
    fn settings(&self, arches: Vec<Arch>) -> Result<Settings, Error> {
        Ok(Settings {
            arches,
            engines: self.engines.engines.iter().copied().unique().collect(),
            options: self.bounds.options(),
            cc: self.compilers.cc.clone(),
            cflags: self.compilers.cflags.clone(),
            machines: self.machines.choice(),
            configured_machines: Config::find()?.machines,
            budget: self.budget.budget(),
            ..Settings::default()
        })
    }

    fn scenario(&self, mut scenario: Scenario) -> Result<Exit, Error> {
        if !self.backends.backends.is_empty() {
            scenario = scenario.with_backends(&self.backends.backends)?;
        }
        let named = Some(self.arches.named()).filter(|named| !named.is_empty());
        let of_hosts = || Some(self.machines.choice().host_archs()).filter(|arches| !arches.is_empty());
        let named = named.or_else(of_hosts);
        let settings = Settings {
            arch_is_default: named.is_none(),
            ..self.settings(named.unwrap_or_else(|| scenario.arches.clone()))?
        };
        let workers = Workers { count: self.workers, processes: self.processes };
        let table = Table::of(&scenario, &settings, workers, &terminal::progress("Running", 0))?;
        match self.format {
            Format::Human => terminal::print(repro::render(&table, terminal::width()))?,
            Format::Json => terminal::print_raw(serde_json::to_string(&table).map_err(Error::tool)? + "\n")?,
        }
        table.errors.iter().for_each(|problem| terminal::error(&problem.message));
        Ok(table.exit())
    }

    fn postgres(&self) -> Result<Exit, Error> {
        let Some(source) = &self.source else {
            return Err(Error::input(
                "name a PostgreSQL 15 source tree with --source DIR: `apt-get source postgresql-15` fetches one",
            ));
        };
        self.jobs.install()?;
        let settings = self.settings(self.arches.named())?;
        let request =
            postgres::Request { source, clients: &self.clients, backends: &self.backends.backends, settings };
        let survey = Survey::of(request, &terminal::progress("Checking", 0))?;
        match self.format {
            Format::Human => terminal::print(postgres::render(&survey, terminal::width()))?,
            Format::Json => terminal::print_raw(serde_json::to_string(&survey).map_err(Error::tool)? + "\n")?,
        }
        survey.errors.iter().for_each(|problem| terminal::error(&problem.message));
        Ok(survey.exit())
    }

    fn replay(&self, path: &Path) -> Result<Exit, Error> {
        let saved = SavedFailure::read(path)?;
        let (backend, arch) =
            (self.backends.backends.iter().at_most_one(), self.arches.named().into_iter().at_most_one());
        let (Ok(backend), Ok(arch), Format::Human) = (backend, arch, self.format) else {
            return Err(Error::input(
                "a saved failure is replayed with one backend, on one architecture, as text",
            ));
        };
        let backend = backend.map(|name| Backend::find(name)).transpose()?;
        let changes = Changes {
            backend,
            arch,
            seed: self.budget.seed,
            unroll: self.bounds.unroll,
            c_model: self.bounds.c_model,
        };
        terminal::print(format!("saved: {} found {}\n", saved.engine, one_line(&saved.failure)))?;
        if let Some(path) = saved.live_file() {
            terminal::note(format!("checking {} as it is now", one_line(&path.to_string_lossy())));
        }
        match saved.replay(changes, self.settings(Vec::new())?, &terminal::progress("Checking", 0))? {
            Replayed::Witness { title, failure, explanation } => {
                let failure = explain::failure_text("the saved execution", &failure, &explanation.full);
                terminal::print(format!(
                    "{HEADING}{}{HEADING:#} is {BAD}broken{BAD:#}\n{failure}",
                    one_line(&title)
                ))?;
                Ok(Exit::Broken)
            }
            Replayed::Searched(results) => explain::print(&results),
        }
    }
}
