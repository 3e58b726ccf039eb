//! A table's simulated counts: the whole join, for each row that has one.

use itertools::Itertools;
use serde::Serialize;

use super::join::{Join, ROWS, Workers};
use super::table::{Case, Line, Table, Variant};
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::progress::Progress;
use crate::engines::hardware::Budget;
use crate::judge::results::Verdict;
use crate::judge::run::{self, Settings, Subject};
use crate::program::findings::{Engine, EngineResult};
use crate::read::program::ProgramTest;

/// One row's simulated joins on one architecture.
#[derive(Debug, Serialize)]
pub(super) struct Simulated {
    pub arch: Arch,
    pub runs: u64,
    pub broken_runs: u64,
    /// Fewer runs finished than were asked for.
    pub cut_short: bool,
    pub seed: u64,
    /// How many rows each join returned, the most first.
    pub rows: Vec<u64>,
}

/// `lines` are in the order of `variants`. A join takes a while, so unless the architectures or the engine were
/// named, it is simulated only on the first.
pub(super) fn simulate(
    variants: &[Variant],
    lines: &mut [Line],
    table: &mut Table,
    settings: &Settings,
    workers: Workers,
    progress: &Progress,
) {
    let is_named = settings.engines.contains(&Engine::Simulate);
    let arches =
        settings.arches.iter().take(if settings.arch_is_default && !is_named { 1 } else { usize::MAX });
    let joins = variants.iter().filter(|variant| variant.row.join.is_some());
    progress.set_length((joins.count() * arches.len()) as u64);
    progress.set_position(0);
    for &arch in arches {
        for (variant, line) in variants.iter().zip(&mut *lines) {
            let (Case::Test(_, backend), Some(form)) = (&variant.case, variant.row.join) else { continue };
            progress.set_message(format!("simulating {} on {arch}", variant.row.test));
            let program = || {
                let join = Join::new(form, backend, &variant.toolchain(settings, arch)?);
                Ok(join.map_err(Error::input)?.program(workers))
            };
            if line.verdicts.get(&arch).is_some_and(|&verdict| verdict != Verdict::Skipped) {
                match program().and_then(|program| run(program, variant, arch, settings)) {
                    Ok(found) => {
                        table.remarks.extend(found.reason.iter().map(|reason| format!("simulate: {reason}")));
                        line.simulated.extend(counts(&found, arch, &settings.budget));
                    }
                    Err(error) if is_named => table.errors.push(error.into()),
                    Err(error) => table.remarks.push(format!("simulate: {error}")),
                }
            }
            progress.inc(1);
        }
    }
}

fn run(
    program: ProgramTest,
    variant: &Variant,
    arch: Arch,
    settings: &Settings,
) -> Result<EngineResult, Error> {
    let settings = Settings {
        arches: vec![arch],
        engines: vec![Engine::Simulate],
        cc: variant.compilers(settings).into_iter().take(1).collect(),
        cflags: settings.cflags.iter().take(1).cloned().collect(),
        budget: Budget { names_runs: true, ..settings.budget },
        ..settings.clone()
    };
    let results = run::check(&[Subject::Program(program.into())], &[], &settings, &Progress::default())?;
    if let Some(problem) = results.errors.into_iter().next() {
        return Err(Error::new(problem.blame, problem.message));
    }
    let mut found = results.results.into_iter().flat_map(|result| result.engines);
    found.next().ok_or_else(|| Error::tool("the join could not be built"))
}

/// A run is broken if it returns other than all the rows, or never returns.
fn counts(found: &EngineResult, arch: Arch, budget: &Budget) -> Option<Simulated> {
    let runs = found.simulation.as_ref()?.counts.runs;
    let returned = found
        .outcomes
        .iter()
        .flat_map(|outcome| std::iter::repeat_n(outcome.values[0], outcome.count as usize));
    let rows = returned.sorted().rev().collect_vec();
    let broken_runs = runs - rows.iter().filter(|&&rows| rows == u64::from(ROWS)).count() as u64;
    Some(Simulated { arch, runs, broken_runs, cut_short: found.reason.is_some(), seed: budget.seed, rows })
}
