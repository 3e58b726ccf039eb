//! A table's hardware counts: the whole join for a row that has one, and else the row's test.

use std::time::Duration;

use itertools::Itertools;
use serde::Serialize;

use super::join::{Form, Join, ROWS, Workers};
use super::table::{Case, Line, Table, Variant};
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::progress::Progress;
use crate::engines::hardware::{self, Budget, Job, Machine};
use crate::judge::results::Verdict;
use crate::judge::run::{Settings, program};
use crate::program::findings::{Engine, EngineResult, Status};
use crate::read::program::ProgramTest;
use crate::read::suite;
use crate::translate::toolchain::Toolchain;

/// A broken form may hang in every run, and that should not take a second each.
const EXPECTED_HANG: Duration = Duration::from_millis(150);

/// One row's runs on one machine.
#[derive(Debug, Serialize)]
pub(super) struct Counts {
    pub arch: Arch,
    pub machine: String,
    pub runs: u64,
    pub broken_runs: u64,
    /// An emulated run is no evidence about ordering.
    pub emulated: bool,
    /// Fewer runs finished than were asked for.
    pub cut_short: bool,
    pub seed: u64,
    /// How many rows each whole join returned.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rows: Vec<u32>,
}

struct Bench<'a> {
    table: &'a mut Table,
    settings: &'a Settings,
    budget: Budget,
    workers: Workers,
}

/// `lines` are in the order of `variants`.
pub(super) fn measure(
    variants: &[Variant],
    lines: &mut [Line],
    table: &mut Table,
    settings: &Settings,
    workers: Workers,
    progress: &Progress,
) {
    let machines = settings.machines.choose(&settings.arches, &settings.configured_machines);
    let absent = settings.arches.iter().filter(|arch| !machines.contains_key(arch)).map(|arch| arch.isa());
    let absent = absent.unique().join(" or ");
    let budget = Budget { deadline: settings.options.deadline, ..settings.budget };
    let mut bench = Bench { table, settings, budget, workers };
    if !absent.is_empty() {
        bench.cannot_run(Error::tool(format!("no {absent} machine; name one with --host or in litmus.yaml")));
    }
    progress.set_length((variants.len() * machines.values().flatten().count()) as u64);
    for (&arch, machines) in &machines {
        for machine in machines {
            for (variant, line) in variants.iter().zip(&mut *lines) {
                progress.set_message(format!("{} on {arch}", variant.row.test));
                if line.verdicts.get(&arch).is_some_and(|&verdict| verdict != Verdict::Skipped) {
                    line.hardware.extend(bench.run(variant, arch, machine));
                }
                progress.inc(1);
            }
        }
    }
}

impl Bench<'_> {
    /// It is an error only if hardware was asked for by name.
    fn cannot_run(&mut self, error: Error) {
        if self.settings.engines.contains(&Engine::Hardware) || self.settings.machines.any() {
            self.table.errors.push(error.into());
        } else {
            self.table.remarks.push(format!("hardware: {error}"));
        }
    }

    fn run(&mut self, variant: &Variant, arch: Arch, machine: &Machine) -> Option<Counts> {
        let toolchain =
            variant.toolchain(self.settings, arch).map_err(|error| self.cannot_run(error)).ok()?;
        let blank = Counts {
            arch,
            machine: machine.name().to_owned(),
            runs: 0,
            broken_runs: 0,
            emulated: machine.is_emulated(),
            cut_short: false,
            seed: self.budget.seed,
            rows: Vec::new(),
        };
        let job = |test, backend| Job { test, backend, toolchain: &toolchain, machine };
        let counts = match (&variant.case, variant.row.join) {
            (Case::Test(test, backend), Some(form)) => self.join(form, job(test, backend), blank)?,
            (Case::Test(test, backend), None) => self.test(job(test, backend), blank)?,
            (Case::Client(client, _), _) => self.client(client, &toolchain, machine, blank)?,
        };
        Some(Counts {
            cut_short: counts.runs < u64::from(self.budget.runs) && counts.broken_runs == 0,
            ..counts
        })
    }

    fn join(&mut self, form: Form, job: Job, blank: Counts) -> Option<Counts> {
        let join = Join::new(form, job.backend, job.toolchain);
        let join = join.map_err(|missing| self.table.remarks.push(format!("hardware: {missing}"))).ok()?;
        let joins = join.run(job.toolchain, job.machine, self.workers, &self.budget);
        self.table.errors.extend(joins.error.map(Into::into));
        if joins.cores == 1 {
            let name = job.machine.name();
            self.table
                .remarks
                .push(format!("hardware: {name} has one usable core, so a clean join is no evidence"));
        }
        Some(Counts {
            runs: joins.rows.len() as u64,
            broken_runs: joins.rows.iter().filter(|&&rows| rows != ROWS).count() as u64,
            emulated: joins.emulated,
            rows: joins.rows,
            ..blank
        })
    }

    fn test(&mut self, job: Job, blank: Counts) -> Option<Counts> {
        let mut budget = self.budget;
        if job.test.has_tag(suite::BROKEN) && budget.hang_time.is_none() {
            budget.hang_time = Some(EXPECTED_HANG);
        }
        let measured = hardware::run(&[job], &budget, &|| ());
        self.table.errors.extend(measured.errors.into_iter().map(Into::into));
        self.counts(measured.results.into_iter().next()?, blank)
    }

    fn client(
        &mut self,
        client: &ProgramTest,
        toolchain: &Toolchain,
        machine: &Machine,
        blank: Counts,
    ) -> Option<Counts> {
        let built = program::launches(client, &[], toolchain).map_err(|error| self.cannot_run(error));
        let (_, launch) = built.ok()?.pop()?;
        let (result, error) = launch.run(machine, &self.budget);
        self.table.errors.extend(error.map(Into::into));
        self.counts(result, blank)
    }

    fn counts(&mut self, result: EngineResult, blank: Counts) -> Option<Counts> {
        self.table.remarks.extend(result.reason.map(|reason| format!("hardware: {reason}")));
        if result.status == Status::Skipped {
            return None;
        }
        let Some(ran) = result.hardware else { return Some(blank) };
        Some(Counts { runs: ran.runs, broken_runs: ran.broken_runs, emulated: ran.emulated, ..blank })
    }
}
