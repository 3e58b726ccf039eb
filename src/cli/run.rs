//! `litmus run`.

use std::num::NonZeroU32;
use std::path::{Path, PathBuf};
use std::time::Instant;

use itertools::Itertools;

use super::gate::{self, Job};
use super::options::{self, Arches, Backends, Bounds, Compilers, Engines, Jobs, Tests};
use super::{baseline, machines, output, terminal};
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::engines::interleave::Token;
use crate::judge::config::{self, Config, Timeout};
use crate::judge::explain::Detail;
use crate::judge::herd::Radix;
use crate::judge::results::{Problem, Results, Verdict};
use crate::judge::run::{self, Selection, Settings, Subject};
use crate::program::findings::{Engine, Shard};
use crate::read::backend::Backend;
use crate::read::suite;
use crate::report::Format;
use crate::tools::repro;

const EXAMPLES: &str = "\
Examples:
  litmus run --backend stdatomic --arch riscv64
  litmus run tests/ --backend traditional,my-port.yaml --arch all
  litmus run --tag contract --arch aarch64 --cc gcc,clang --cflags -O0 --cflags -O2
  litmus run store-buffering --engine hardware --host pi@board --runs 100
  litmus run --shard 1/4 --format junit=junit.xml --format json=shard-1.json
  litmus run mcs_lock.c --arch riscv64 --cflags '-O2 -DTHREADS=3'
  litmus run --backend my-port.yaml --baseline main.json --only-new
  litmus run hash_join.c --arch riscv64 --engine simulate --runs 20
  litmus run MP.litmus --format herd

By default c11, isa, loom and shuttle run, and hardware where there is a machine. compiled runs
with --cc, and for a backend with C of its own. For a C or C++ program, or an executable, c11 and
compiled run, and hardware. simulate joins them where compiled does not finish. A litmus.yaml in
the project gives defaults for these flags.";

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

    /// Run only the Kth of N parts of the tests and of each program's search, K from 1; `litmus merge` adds them up
    #[arg(long, value_name = "K/N")]
    shard: Option<Shard>,

    /// Run again the one schedule that shuttle printed under a failure
    #[arg(long, value_name = "TOKEN")]
    replay: Option<Token>,

    /// Print the numbers of a herd file's log in hexadecimal, as herd7's `-hexa true` does
    #[arg(long)]
    hexa: bool,

    /// Save each broken result in this directory, as a file that `litmus repro` replays
    #[arg(long, value_name = "DIR")]
    save_failures: Option<PathBuf>,

    /// The project's settings [default: litmus.yaml, here or above in the git repository]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,

    /// Read no litmus.yaml
    #[arg(long, conflicts_with = "config")]
    no_config: bool,

    /// Be this job of a project's CI, as .litmus/gate does. --engine then adds to the job's engines
    #[arg(long = "gate", value_name = "JOB", conflicts_with = "replay", help_heading = "Gate")]
    job: Option<Job>,

    #[command(flatten)]
    gate: options::Gate,
    #[command(flatten)]
    baseline: baseline::Flags,
    #[command(flatten)]
    output: output::Flags,
    #[command(flatten)]
    machines: machines::Machines,
    #[command(flatten)]
    budget: machines::Budget,
}

pub(super) fn run(mut args: Args) -> Result<Exit, Error> {
    let started = Instant::now();
    args.gate.require_hardware |= args.job == Some(Job::Hardware);
    let output = args.output.output(Format::Human)?;
    let baseline = args.baseline.read()?;
    let config = args.config()?;
    if args.job.is_some() && !args.no_config {
        gate::require_project(&config)?;
    }
    let mut settings = Settings {
        compile_own_c: args.job.is_some(),
        machines: args.machines.choice(),
        budget: args.budget.budget(),
        all_tests: args.tests.tests.is_empty() && args.tests.tags.is_empty() && args.shard.is_none(),
        explain: Some(if output.formats().any(Format::has_graphs) { Detail::Full } else { Detail::Short }),
        replay: args.replay.clone(),
        radix: if args.hexa { Radix::Hexadecimal } else { Radix::Decimal },
        ..Settings::of(&config)?
    };
    if !args.compilers.cc.is_empty() && args.replay.is_none() {
        settings.imply_compiled();
    }
    settings.options = args.bounds.adopt(settings.options);
    args.jobs.install()?;

    let Selection { mut subjects, errors, left_out } = args.tests.select(&config)?;
    let needs_backend = !config.backend.is_empty() || subjects.iter().any(Subject::may_use_backend);
    let backends = if needs_backend { run::backends(&config.backend)? } else { Vec::new() };
    if args.replay.is_some() && errors.is_empty() && (subjects.len(), backends.len()) != (1, 1) {
        return Err(Error::input("--replay takes one test and one backend"));
    }
    output.spare_inputs()?;
    let part =
        run::take_shard(&mut subjects, args.shard, &backends, &mut settings, args.gate.require_hardware);

    let mut results = run::check(&subjects, &backends, &settings, &terminal::progress("Checking", 0))?;
    results.errors.splice(..0, errors.into_iter().map(Problem::from));
    results.left_out = left_out;
    if config.tests.is_empty() && !args.no_config {
        results.warnings.extend(gate::missed_project(&config));
    }
    results.gate = config.gate();
    args.gate.apply(&mut results);
    results.record(part);
    let unrelated = baseline.apply(&mut results).err();
    results.errors.extend(unrelated.map(Problem::from));
    if let Some(directory) = &args.save_failures {
        let saved = save_failures(directory, &subjects, &backends, &results, &settings);
        results.errors.extend(saved.err().map(Problem::from));
    }
    let exit = output.write(&results, Some(started.elapsed()), &[]).max(results.exit());
    // The process is about to end, and freeing thousands of tests one by one only delays that.
    std::mem::forget((subjects, results));
    Ok(exit)
}

fn save_failures(
    directory: &Path,
    subjects: &[Subject],
    backends: &[Backend],
    results: &Results,
    settings: &Settings,
) -> Result<(), Error> {
    for result in results.results.iter().filter(|result| result.verdict == Verdict::Broken) {
        let backend = backends.iter().find(|backend| result.backend.as_ref() == Some(&backend.name));
        let is_its = |subject: &&Subject| match subject {
            Subject::Yaml(test) => {
                test.name == result.test && result.source.as_deref() == Some(test.source.text())
            }
            Subject::Program(test) => {
                result.test_file.path.as_deref() == Some(&test.source.path().to_string_lossy())
            }
            Subject::Herd(_) => false,
        };
        // What was not selected is a stand-in for a test of the suite.
        let subject = match subjects.iter().find(is_its) {
            Some(subject) => subject,
            None if backend.is_none() => continue,
            None => &suite::test(&result.test)?.into(),
        };
        if let Some(path) = repro::save(directory, subject, backend, result, &settings.options)? {
            terminal::note(format!("saved {}", path.display()));
        }
    }
    Ok(())
}

impl Args {
    /// The project's settings, with the flags laid over them.
    fn config(&self) -> Result<Config, Error> {
        let file = match &self.config {
            Some(path) => Config::read(path)?,
            None if self.no_config => Config::default(),
            None => Config::find()?,
        };
        let named = self.arches.named();
        let arches = if named.is_empty() { self.machines.choice().host_archs() } else { named };
        let file = match self.job {
            Some(job) => job.adapt(file, !arches.is_empty())?,
            None => file,
        };
        let names_compiler =
            !(file.cc.is_empty() && file.cflags.is_empty() && self.compilers.cflags.is_empty());
        Ok(Config {
            tests: or(&self.tests.tests, file.tests),
            backend: or(&self.backends.backends, file.backend),
            arch: or(&arches.into_iter().map(config::Arches::One).collect_vec(), file.arch),
            engine: self.engines(file.engine, names_compiler)?,
            cc: or(&self.compilers.cc, file.cc),
            cflags: or(&self.compilers.cflags, file.cflags),
            unroll: self.bounds.unroll.and_then(NonZeroU32::new).or(file.unroll),
            c_model: self.bounds.c_model.or(file.c_model),
            timeout: self.bounds.timeout.map(Timeout).or(file.timeout),
            ..file
        })
    }

    /// A flag that only one engine reads asks for that engine.
    fn engines(&self, configured: Vec<Engine>, names_compiler: bool) -> Result<Vec<Engine>, Error> {
        if self.replay.is_some() {
            return match self.engines.engines[..] {
                [] | [Engine::Shuttle] => Ok(vec![Engine::Shuttle]),
                _ => Err(Error::input("--replay runs under shuttle alone: leave out --engine")),
            };
        }
        let mut engines = match self.job {
            Some(_) => [
                &configured[..],
                &self.engines.engines,
                &Vec::from_iter(names_compiler.then_some(Engine::Compiled)),
            ]
            .concat(),
            None => or(&self.engines.engines, configured),
        };
        if !engines.is_empty() {
            let hardware = self.gate.require_hardware || self.machines.choice().any();
            engines.extend(hardware.then_some(Engine::Hardware));
        }
        Ok(engines)
    }
}

fn or<T: Clone>(flag: &[T], configured: Vec<T>) -> Vec<T> {
    if flag.is_empty() { configured } else { flag.to_vec() }
}
