//! `litmus bench`.

mod compare;

use std::path::PathBuf;
use std::time::Duration;

use clap::value_parser;
use itertools::Itertools;

use super::machines::Machines;
use super::options::{self, Arches, Backends, Compilers, Jobs};
use super::terminal;
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::base::interrupt;
use crate::base::text::one_line;
use crate::engines::hardware::Machine;
use crate::judge::config::{Config, duration};
use crate::judge::run::DEFAULT_BACKEND;
use crate::read::backend::Backend;
use crate::read::input;
use crate::tools::bench::output::Format;
use crate::tools::bench::{
    self, Benchmark, Bits, Entry, Placement, Report, Selection, Sharing, Standing, Subject,
};
use crate::translate::toolchain::Toolchain;

const EXAMPLES: &str = "\
Examples:
  litmus bench traditional stdatomic                       Every operation and workload
  litmus bench stdatomic stdatomic-seq-cst --op write      One operation
  litmus bench --cc gcc,clang --op workloads               Two compilers
  litmus bench --arch aarch64,aarch64-lse,aarch64-outline --host user@board
  litmus bench old.yaml new.yaml --fail-slower 5% --save results
  litmus bench compare before.txt after.txt                Any two files of numbers";

/// Measure what each backend, compiler or set of flags costs
///
/// Every combination of the backends, architectures, compilers and flags given is measured, and compared
/// with the first. With no backend named, it compares traditional with the project's, or with stdatomic.
#[derive(Debug, clap::Args)]
#[command(after_help = EXAMPLES, args_conflicts_with_subcommands = true, disable_help_subcommand = true)]
#[command(mut_arg("backends", |arg| arg.help("Backends, by name or file, separated by commas")))]
pub(super) struct Args {
    #[command(subcommand)]
    command: Option<Command>,

    /// Backends, by name or file; the same as --backend
    #[arg(value_name = "BACKEND", value_delimiter = ',', conflicts_with = "backends")]
    named: Vec<String>,
    #[command(flatten)]
    backends: Backends,
    #[command(flatten)]
    arches: Arches,
    #[command(flatten)]
    compilers: Compilers,
    #[command(flatten)]
    measurement: Measurement,
    #[command(flatten)]
    outputs: Outputs,
    #[command(flatten)]
    machines: Machines,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Measurement")]
struct Measurement {
    /// Operations (read, fetch_add, ...) and workloads (spinlock, lwlock, seqcount, hash_build,
    /// hash_probe), or `operations` or `workloads` for all of a kind [default: all]
    #[arg(long = "op", visible_alias = "workload", value_name = "NAME", value_delimiter = ',', value_parser = subjects)]
    subjects: Vec<std::vec::Vec<Subject>>,

    /// The widths of the operations [default: both]
    #[arg(long = "width", value_name = "BITS", value_delimiter = ',')]
    widths: Vec<Bits>,

    /// How the threads share memory [default: every way]
    #[arg(long = "sharing", value_name = "HOW", value_delimiter = ',')]
    sharings: Vec<Sharing>,

    /// The numbers of threads [default: 1, 2, 4 and so on, up to the cores]
    #[arg(long, value_name = "N", value_delimiter = ',')]
    #[arg(value_parser = value_parser!(u32).range(1..=i64::from(bench::MAX_THREADS)))]
    threads: Vec<u32>,

    /// Which CPUs the threads are pinned to
    #[arg(long, value_name = "HOW", default_value = "compact")]
    placement: Placement,

    /// The fresh processes of each contender, each of which samples every cell once
    #[arg(long, value_name = "N", default_value = "20", value_parser = value_parser!(u32).range(1..=10_000))]
    runs: u32,

    /// How long one sample takes, after a quarter as long to warm up
    #[arg(long, value_name = "TIME", default_value = "3ms", value_parser = sample_time)]
    sample_time: Duration,

    /// Measure under an emulator too, although its timings say nothing about the architecture
    #[arg(long)]
    force: bool,
}

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Output")]
struct Outputs {
    /// What goes to standard output
    #[arg(long, value_name = "FORMAT", default_value = "human")]
    format: Format,

    /// Also write the table, JSON, CSV, plots and files for ministat into this directory
    #[arg(long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    save: Option<PathBuf>,

    /// Exit with 1 if a cell is measurably slower than the first contender's by more than this, as in 5%
    #[arg(long, value_name = "PERCENT", value_parser = percent)]
    fail_slower: Option<f64>,

    /// Do not check the contenders on the suite
    #[arg(long)]
    no_verdicts: bool,
}

#[derive(Debug, clap::Subcommand)]
enum Command {
    Compare(compare::Compare),
}

pub(super) fn run(args: Args) -> Result<Exit, Error> {
    if let Some(Command::Compare(compare)) = &args.command {
        return compare.run();
    }
    let exit = measure(&args).unwrap_or_else(complain);
    Ok(if interrupt::requested() { exit.max(Exit::Inconclusive) } else { exit })
}

fn measure(args: &Args) -> Result<Exit, Error> {
    let config = Config::find()?;
    let compilers = args.compilers(&config);
    let (machine, arches) = args.machine(&config)?;
    let toolchains = Toolchain::matrix(&arches, &compilers.cc, &compilers.cflags)?;
    let entries = bench::entries(&args.backends(&config, toolchains.len())?, &toolchains);
    let settings = args.measurement.settings();
    Jobs::default().install()?;

    let benchmark = {
        let _progress = terminal::progress("Compiling", 1);
        Benchmark::build(&entries, &machine, &settings)?
    };
    if let Some(blindness) = args.outputs.fail_slower.and_then(|_| benchmark.blindness()) {
        return Err(blindness.into());
    }
    let (mut report, stopped) = {
        let progress = terminal::progress("Measuring", benchmark.steps());
        benchmark.run(&|| progress.inc(1))?
    };
    let mut exit = stopped.map_or(Exit::Success, |error| complain(error.into()));
    if !args.outputs.no_verdicts && !interrupt::requested() {
        let compiled = !(compilers.cc.is_empty() && compilers.cflags.is_empty());
        exit = exit.max(add_verdicts(&mut report, &entries, compiled, &config));
    }
    Ok(exit.max(args.outputs.deliver(&report)?))
}

/// After Ctrl-C, whatever failed was only cut short.
fn complain(error: Error) -> Exit {
    terminal::error(&error);
    if interrupt::requested() { Exit::Inconclusive } else { error.exit() }
}

fn add_verdicts(report: &mut Report, entries: &[Entry], compiled: bool, config: &Config) -> Exit {
    let mut exit = Exit::Success;
    for (contender, entry) in report.contenders.iter_mut().zip(entries) {
        let checked = Standing::check(entry, compiled, &config.known, &terminal::progress("Checking", 0));
        let errors = match checked {
            Ok((standing, problems)) => {
                contender.suite = Some(standing);
                problems.into_iter().map(|problem| Error::tool(problem.message)).collect()
            }
            Err(error) => vec![error],
        };
        exit = errors.into_iter().map(complain).fold(exit, Exit::max);
    }
    exit
}

impl Args {
    pub(super) fn measures(&self) -> bool {
        self.command.is_none()
    }

    fn compilers(&self, config: &Config) -> Compilers {
        let or = |flag: &[String], key: &[String]| if flag.is_empty() { key } else { flag }.to_vec();
        Compilers {
            cc: or(&self.compilers.cc, &config.cc),
            cflags: or(&self.compilers.cflags, &config.cflags),
        }
    }

    /// The one machine, and the architectures to build for it.
    fn machine(&self, config: &Config) -> Result<(Machine, Vec<Arch>), Error> {
        let choice = self.machines.choice();
        let mut arches = self.arches.named();
        if arches.is_empty() {
            arches = choice.host_archs();
        }
        if arches.is_empty() {
            arches.push(options::host()?);
        }
        if choice.hosts.len() > 1 || !arches.iter().map(|arch| arch.isa()).all_equal() {
            return Err(bench::Error::SeveralMachines.into());
        }
        let machine = choice.choose(&arches[..1], &config.machines).into_values().flatten().next();
        Ok((machine.ok_or(bench::Error::NoMachine(arches[0]))?, arches))
    }

    /// Those named. Else the project's, after `traditional` if there would be nothing to compare.
    fn backends(&self, config: &Config, toolchains: usize) -> Result<Vec<Backend>, Error> {
        let mut names = self.named.iter().chain(&self.backends.backends).map(String::as_str).collect_vec();
        if names.is_empty() {
            names = config.backend.iter().map(String::as_str).pad_using(1, |_| DEFAULT_BACKEND).collect();
            if names.len() * toolchains == 1 {
                names.insert(0, "traditional");
            }
        }
        Ok(names.into_iter().map(Backend::find).try_collect()?)
    }
}

impl Measurement {
    fn settings(&self) -> bench::Settings {
        let selection = Selection {
            subjects: self.subjects.concat(),
            widths: self.widths.clone(),
            sharings: self.sharings.clone(),
            threads: self.threads.clone(),
        };
        let Measurement { runs, sample_time, placement, force, .. } = *self;
        bench::Settings { selection, runs, sample_time, placement, force }
    }
}

impl Outputs {
    /// Prints first, so that a directory that cannot be written loses nothing.
    fn deliver(&self, report: &Report) -> Result<Exit, Error> {
        let text = report.render(self.format, terminal::width());
        if self.format == Format::Human { terminal::print(text) } else { terminal::print_raw(text) }?;
        report.warnings.iter().for_each(terminal::warning);
        if let Some(directory) = &self.save {
            report.save(directory)?;
        }
        Ok(self.fail_slower.map_or(Exit::Success, |percent| gate(report, percent)))
    }
}

fn gate(report: &Report, percent: f64) -> Exit {
    let mut exit = Exit::Success;
    for (cell, index, comparison) in report.comparisons() {
        if comparison.slower_by(percent / 100.0) {
            let (label, slower) =
                (one_line(&report.contenders[index].label), comparison.ratio.estimate - 1.0);
            terminal::error(format!(
                "{label} is {:.1}% slower on {cell}, and the limit is {percent}%",
                slower * 100.0
            ));
            exit = Exit::Broken;
        }
    }
    exit
}

fn subjects(name: &str) -> Result<Vec<Subject>, String> {
    let name = name.trim().replace('-', "_");
    let all = Subject::all;
    match name.as_str() {
        "operations" => Ok(Subject::operations().collect()),
        "workloads" => Ok(Subject::workloads().collect()),
        name => match all().find(|subject| subject.to_string() == name) {
            Some(subject) => Ok(vec![subject]),
            None => Err(input::suggestion(name, all().map(|subject| subject.to_string()))),
        },
    }
}

fn sample_time(text: &str) -> Result<Duration, String> {
    let allowed = Duration::from_micros(100)..=Duration::from_secs(10);
    duration(text)
        .ok()
        .filter(|time| allowed.contains(time))
        .ok_or("give from 100us to 10s, as in 20ms".into())
}

fn percent(text: &str) -> Result<f64, &'static str> {
    let number = text.trim().strip_suffix('%').and_then(|number| number.trim().parse().ok());
    number
        .filter(|number| (0.0..f64::INFINITY).contains(number))
        .ok_or("give a percentage with its sign, as in 5%")
}
