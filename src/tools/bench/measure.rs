//! Builds a program for each entry, and runs them in turn, each time in a fresh process.

use std::path::PathBuf;
use std::time::Duration;

use itertools::Itertools;
use rayon::prelude::*;

use super::protocol::{Answer, Probe, Reading};
use super::report::{self, Contender, Method, Report};
use super::{Cell, Entry, Error, Kernel, Placement, Selection, Sharing, Warning, source};
use crate::engines::hardware::Machine;
use crate::translate::emit::Layer;
use crate::translate::toolchain::{Build, Toolchain};

/// The share of disturbed samples that a median shrugs off.
const TOLERATED: f64 = 0.1;
/// A cell with its warm-up and its retakes is over within this many sample times.
const SILENT_SAMPLES: u32 = 4;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    pub selection: Selection,
    pub runs: u32,
    pub sample_time: Duration,
    pub placement: Placement,
    /// Whether to measure an emulator too.
    pub force: bool,
}

/// A benchmark that is built and ready to run.
pub(crate) struct Benchmark<'a> {
    entries: &'a [Entry],
    machine: &'a Machine,
    settings: &'a Settings,
    probe: Probe,
    cells: Vec<Cell>,
    /// One for each entry.
    programs: Vec<Program>,
}

struct Program {
    path: PathBuf,
    kernels: Vec<Kernel>,
    /// Those of the benchmark's cells that it can run.
    cells: Vec<Cell>,
}

impl<'a> Benchmark<'a> {
    /// `entries` is not empty.
    pub(crate) fn build(
        entries: &'a [Entry],
        machine: &'a Machine,
        settings: &'a Settings,
    ) -> Result<Self, Error> {
        let prober = compile(&entries[0].toolchain, machine, &source::probe(), Vec::new())?;
        let probe = Answer::get(machine, &prober, &[], Duration::ZERO)?.probe()?;
        if let Some(emulator) = probe.machine.emulator.clone().filter(|_| !settings.force) {
            return Err(Error::Emulated(emulator));
        }
        let cells = settings.selection.cells(probe.machine.cores.min(source::MAX_THREADS));
        if cells.is_empty() {
            return Err(Error::NoCells);
        }
        let programs = entries.par_iter().map(|entry| Program::build(entry, machine, &cells));
        let programs = programs.collect::<Result<_, _>>()?;
        Ok(Benchmark { entries, machine, settings, probe, cells, programs })
    }

    /// How many processes [`Benchmark::run`] starts.
    pub(crate) fn steps(&self) -> u64 {
        u64::from(self.settings.runs) * self.programs.len() as u64
    }

    /// Why this benchmark could never find a difference, if so.
    pub(crate) fn blindness(&self) -> Option<Error> {
        match self.comparisons() {
            0 => Some(Error::NothingToCompare),
            _ if self.settings.runs < self.runs_needed() => Some(Error::TooFewRuns(self.runs_needed())),
            _ => None,
        }
    }

    /// Calls `done` after each process. If Ctrl-C or a failure ends it early, the report has the rounds
    /// that every entry finished, and the error comes with it.
    pub(crate) fn run(&self, done: &dyn Fn()) -> Result<(Report, Option<Error>), Error> {
        let mut rounds = Vec::new();
        for round in 0..self.settings.runs {
            match self.round(round as usize, done) {
                Ok(readings) => rounds.push(readings),
                Err(error) if rounds.is_empty() => return Err(error),
                Err(error) => return Ok((self.report(&rounds), Some(error))),
            }
        }
        Ok((self.report(&rounds), None))
    }

    /// The order turns round each time (A B, B A, A B), so that a drift falls on all alike.
    fn round(&self, round: usize, done: &dyn Fn()) -> Result<Vec<Vec<Reading>>, Error> {
        let count = self.programs.len();
        let mut readings = vec![Vec::new(); count];
        for turn in 0..count {
            let index = if round.is_multiple_of(2) { turn } else { count - 1 - turn };
            readings[index] = self.sample(&self.programs[index])?;
            done();
        }
        Ok(readings)
    }

    fn sample(&self, program: &Program) -> Result<Vec<Reading>, Error> {
        let time = self.settings.sample_time;
        let mut args = vec![time.as_nanos().to_string(), self.cpu_order().iter().join(",")];
        args.extend(program.cells.iter().map(|cell| {
            let kernel = program.kernels.iter().take_while(|&&kernel| kernel != cell.kernel).count();
            format!("{kernel}:{}:{}", cell.threads, u8::from(cell.sharing == Sharing::Separate))
        }));
        let answer = Answer::get(self.machine, &program.path, &args, time * SILENT_SAMPLES)?;
        if answer.machine != self.probe.machine {
            return Err(Error::MachineChanged(self.machine.name().to_owned()));
        }
        answer.readings(program.cells.len())
    }

    fn most_threads(&self) -> u32 {
        self.cells.iter().map(|cell| cell.threads).max().unwrap_or(1)
    }

    fn cpu_order(&self) -> Vec<usize> {
        let order = self.settings.placement.order(&self.probe.cpus);
        order.into_iter().take(self.most_threads() as usize).collect()
    }

    fn comparisons(&self) -> usize {
        let others = self.programs[1..].iter().flat_map(|program| &program.cells);
        others.filter(|cell| self.programs[0].kernels.contains(&cell.kernel)).count()
    }

    fn runs_needed(&self) -> u32 {
        report::runs_needed(self.comparisons())
    }

    /// `rounds[round][entry]` has a reading for each cell of that entry's program.
    fn report(&self, rounds: &[Vec<Vec<Reading>>]) -> Report {
        let samples = |cell: Cell, (entry, program): (usize, &Program)| {
            let index = program.cells.iter().position(|&own| own == cell);
            rounds.iter().filter_map(|round| Some(round[entry][index?].nanoseconds)).collect()
        };
        let row =
            |&cell: &Cell| (cell, self.programs.iter().enumerate().map(|own| samples(cell, own)).collect());
        let readings = rounds.iter().flatten().flatten().copied().collect_vec();
        let pinned = readings.iter().all(|reading| reading.pinned);
        let cpus = self.cpu_order().into_iter().filter(|_| pinned).map(|index| self.probe.cpus[index].id);
        let method = Method {
            runs: rounds.len() as u32,
            sample_seconds: self.settings.sample_time.as_secs_f64(),
            placement: self.settings.placement,
            cpus: cpus.collect(),
        };
        Report {
            bench_schema: report::SCHEMA,
            machine: self.probe.machine.clone(),
            emulated: self.probe.machine.emulator.is_some(),
            contenders: self.entries.iter().map(contender).collect(),
            cells: report::analyse(self.cells.iter().map(row)),
            warnings: [self.foreseen(), self.seen(&method, &readings)].concat(),
            method,
        }
    }

    /// What is known to spoil the benchmark before it runs.
    pub(crate) fn foreseen(&self) -> Vec<Warning> {
        let Probe { machine, cpus, warnings } = &self.probe;
        let (threads, cores) = (self.most_threads(), machine.cores);
        let physical = cpus.iter().map(|cpu| (cpu.socket, cpu.core)).unique().count() as u32;
        let placement = self.settings.placement;
        let found = [
            machine.emulator.clone().map(|emulator| Warning::Emulated { emulator }),
            (threads > cores).then_some(Warning::TooManyThreads { threads, cores }),
            (physical < threads && threads <= cores && placement != Placement::Siblings)
                .then_some(Warning::SharedCores { threads, cores: physical }),
            (cores == 1 && threads == 1).then_some(Warning::OneCore),
            (placement == Placement::Spread && cpus.iter().map(|cpu| cpu.node).all_equal())
                .then_some(Warning::OneNode),
            (self.settings.runs < self.runs_needed())
                .then(|| Warning::TooFewRuns { runs: self.settings.runs, needed: self.runs_needed() }),
        ];
        let lacks = self.entries.iter().zip(&self.programs).filter_map(|(entry, program)| {
            let kernels = self.cells.iter().map(|cell| cell.kernel).unique();
            let lacking = kernels.filter(|kernel| !program.kernels.contains(kernel));
            let kernels = lacking.map(|kernel| kernel.to_string()).collect_vec();
            (!kernels.is_empty()).then(|| Warning::Lacks { contender: entry.label.clone(), kernels })
        });
        found.into_iter().flatten().chain(warnings.iter().cloned()).chain(lacks).collect()
    }

    fn seen(&self, method: &Method, readings: &[Reading]) -> Vec<Warning> {
        let disturbed = readings.iter().filter(|reading| reading.disturbed).count();
        let share = disturbed as f64 / readings.len() as f64;
        let (runs, planned) = (method.runs, self.settings.runs);
        let found = [
            (share > TOLERATED).then_some(Warning::Preempted { share }),
            method.cpus.is_empty().then_some(Warning::Unpinned),
            (runs < planned).then_some(Warning::CutShort { runs, planned }),
        ];
        found.into_iter().flatten().collect()
    }
}

impl Program {
    fn build(entry: &Entry, machine: &Machine, cells: &[Cell]) -> Result<Program, Error> {
        let layer = Layer::for_toolchain(&entry.backend, &entry.toolchain);
        let cells = cells.iter().copied().filter(|cell| source::supports(&layer, cell.kernel)).collect_vec();
        let kernels = cells.iter().map(|cell| cell.kernel).unique().collect_vec();
        if kernels.is_empty() {
            return Err(Error::LacksAll(entry.backend.name.clone()));
        }
        let path = compile(&entry.toolchain, machine, &source::program(&layer, &kernels), layer.cflags())?;
        Ok(Program { path, kernels, cells })
    }
}

fn compile(
    toolchain: &Toolchain,
    machine: &Machine,
    source: &str,
    mut flags: Vec<String>,
) -> Result<PathBuf, Error> {
    flags.extend(["-pthread", "-D_GNU_SOURCE"].map(str::to_owned));
    Ok(toolchain.build(&Build { source, flags: &flags, link: machine.link() })?)
}

fn contender(entry: &Entry) -> Contender {
    Contender {
        label: entry.label.clone(),
        backend: entry.backend.name.clone(),
        arch: entry.toolchain.arch,
        compiler: entry.toolchain.describe(),
        suite: None,
    }
}
