//! `litmus run`.

use std::path::PathBuf;
use std::time::Instant;

use itertools::Itertools;

use super::options::{self, Arches, Backends, Bounds, Compilers, Engines, Jobs, Tests};
use super::{machines, output, terminal};
use crate::backend::Backend;
use crate::config::{self, Config, Deny};
use crate::error::Error;
use crate::exit::Exit;
use crate::explain::Detail;
use crate::interleave::Token;
use crate::report::Format;
use crate::results::{Engine, Gate, Problem, Shard};
use crate::run::{self, Selection, Settings};

const EXAMPLES: &str = "\
Examples:
  litmus run --backend stdatomic --arch riscv64
  litmus run tests/ --backend traditional,my-port.yaml --arch all
  litmus run --tag contract --arch aarch64 --cc gcc,clang --cflags -O0 --cflags -O2
  litmus run store-buffering --engine hardware --host pi@board --runs 100
  litmus run --shard 1/4 --format junit=junit.xml --format json=shard-1.json
  litmus run MP.litmus --format herd

By default c11, isa, loom and shuttle run, and hardware where there is a machine. compiled runs
with --cc or --engine compiled. A litmus.yaml in the project gives defaults for these flags.";

/// Check tests against backends on architectures
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES)]
pub(super) struct Args {
    #[command(flatten)]
    tests: Tests,
    #[command(flatten)]
    backends: Backends,
    #[command(flatten)]
    arches: Arches,
    #[command(flatten)]
    engines: Engines,
    #[command(flatten)]
    compilers: Compilers,
    #[command(flatten)]
    bounds: Bounds,
    #[command(flatten)]
    jobs: Jobs,

    /// Run only the Kth of N parts of the tests, K from 1; `litmus merge` adds them up
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    /// Run again the one schedule that shuttle printed under a failure
    #[arg(long, value_name = "TOKEN")]
    replay: Option<Token>,

    /// The project's settings [default: litmus.yaml, here or above in the git repository]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Read no litmus.yaml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,

    #[command(flatten)]
    gate: options::Gate,
    #[command(flatten)]
    output: output::Flags,
    #[command(flatten)]
    machines: machines::Machines,
    #[command(flatten)]
    budget: machines::Budget,
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    let started = Instant::now();
    let output = args.output.output(Format::Human)?;
    let config = args.config()?;
    let denied =
        Gate { strict: config.strict, deny_fragile: config.deny.contains(&Deny::Fragile), ..Gate::default() };
    let gate = args.gate.gate().union(denied);
    let detail = if output.formats().any(Format::has_graphs) { Detail::Full } else { Detail::Short };
    let settings = Settings { explain: Some(detail), ..args.settings(&config, gate)? };
    args.jobs.install()?;

    let Selection { mut subjects, errors } =
        run::select(or(&args.tests.tests, &config.tests), &args.tests.tags)?;
    let named = or(&args.backends.backends, &config.backend);
    let needs_backend = !named.is_empty() || subjects.iter().any(|subject| subject.test().is_some());
    let backends = if needs_backend { run::backends(named)? } else { Vec::new() };
    args.check_replay(&settings, subjects.len(), &backends)?;
    let part = run::take_shard(&mut subjects, args.shard, &backends, &settings);

    let mut results = run::check(&subjects, &backends, &settings, &terminal::progress("Checking", 0))?;
    results.errors.splice(..0, errors.into_iter().map(Problem::from));
    results.gate = gate;
    results.record(part);
    let exit = output.write(&results, Some(started.elapsed()), &[]).max(results.exit());
    // The process is about to end, and freeing thousands of tests one by one only delays that.
    std::mem::forget((subjects, results));
    Ok(exit)
}

/// A flag wins over `litmus.yaml`.
fn or<'a, T>(flag: &'a [T], configured: &'a [T]) -> &'a [T] {
    if flag.is_empty() { configured } else { flag }
}

impl Args {
    fn config(&self) -> Result<Config, Error> {
        Ok(match &self.config {
            Some(path) => Config::read(path)?,
            None if self.no_config => Config::default(),
            None => Config::find()?,
        })
    }

    fn settings(&self, config: &Config, gate: Gate) -> Result<Settings, Error> {
        let bounds = Bounds {
            unroll: self.bounds.unroll.or(config.unroll.map(u32::from)),
            timeout: self.bounds.timeout.or(config.timeout.map(|timeout| timeout.0)),
        };
        let machines = self.machines.choice();
        let arches = Some(self.arches.named())
            .into_iter()
            .chain(std::iter::once_with(|| machines.host_archs()))
            .chain([config::Arches::each(&config.arch)])
            .find(|arches| !arches.is_empty());
        Ok(Settings {
            arches: arches.map_or_else(|| self.arches.or_host(), Ok)?,
            engines: self.engines(config, gate.require_hardware || machines.any()),
            options: bounds.options(),
            cc: or(&self.compilers.cc, &config.cc).to_vec(),
            cflags: or(&self.compilers.cflags, &config.cflags).to_vec(),
            machines,
            configured_machines: config.machines.clone(),
            budget: self.budget.budget(),
            known: config.known.clone(),
            all_tests: self.tests.tests.is_empty() && self.tests.tags.is_empty() && self.shard.is_none(),
            explain: None,
            replay: self.replay.clone(),
        })
    }

    /// A flag that only one engine reads asks for that engine.
    fn engines(&self, config: &Config, hardware: bool) -> Vec<Engine> {
        if self.replay.is_some() {
            return vec![Engine::Shuttle];
        }
        let mut engines = or(&self.engines.engines, &config.engine).to_vec();
        if !engines.is_empty() {
            engines.extend(hardware.then_some(Engine::Hardware));
            let compiles = !self.compilers.cc.is_empty() && !engines.contains(&Engine::Hardware);
            engines.extend(compiles.then_some(Engine::Compiled));
        }
        engines.into_iter().unique().collect()
    }

    fn check_replay(&self, settings: &Settings, tests: usize, backends: &[Backend]) -> Result<(), Error> {
        let only_shuttle = self.engines.engines.iter().all(|&engine| engine == Engine::Shuttle);
        if settings.replay.is_some() && !(tests == 1 && backends.len() == 1 && only_shuttle) {
            return Err(Error::input(
                "--replay takes one test and one backend, and runs under shuttle alone",
            ));
        }
        Ok(())
    }
}
