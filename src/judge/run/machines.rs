//! The hardware engine's turn: every test, on every machine, with every compiler.

use itertools::Itertools;

use super::{Checked, Plan, Subject};
use crate::base::progress::Progress;
use crate::engines::hardware::{self, Budget, Job};
use crate::judge::results::{Problem, TestResult};
use crate::program::findings::{Engine, EngineResult};
use crate::read::lang::Role;
use crate::read::suite;

const EXTRA: &str = "variants and optional operations take minutes there: add --engine hardware";

/// Adds the hardware's results to `checked`, which is in the order of `subjects`.
pub(super) fn run(
    subjects: &[Subject],
    checked: &mut [Checked],
    plan: &Plan,
    progress: &Progress,
) -> Vec<Problem> {
    if !plan.settings.lists(Engine::Hardware) {
        return Vec::new();
    }
    let mut jobs = Vec::new();
    let mut waiting: Vec<(&mut TestResult, usize)> = Vec::new();
    for (test, backend, arch, result) in plan.cases(subjects, checked) {
        if test.role != Role::Asked && suite::is_extra(test) && !plan.settings.asks_for_hardware() {
            result.engines.push(EngineResult::skipped(Engine::Hardware, EXTRA));
            continue;
        }
        match plan.machines(arch).and_then(|machines| Ok((machines, plan.toolchains(arch)?))) {
            Ok((machines, toolchains)) => {
                let setups = machines.iter().cartesian_product(toolchains);
                jobs.extend(setups.map(|(machine, toolchain)| Job { test, backend, toolchain, machine }));
                waiting.push((result, machines.len() * toolchains.len()));
            }
            Err(unavailable) => result.engines.push(unavailable.result(Engine::Hardware)),
        }
    }
    if jobs.is_empty() {
        return Vec::new();
    }
    progress.set_length(jobs.len() as u64);
    progress.set_position(0);
    progress.set_message("on hardware");
    let budget = Budget { deadline: plan.settings.options.deadline, ..plan.settings.budget };
    let measured = hardware::run(&jobs, &budget, &|| progress.inc(1));
    let mut results = measured.results.into_iter();
    for (result, count) in waiting {
        result.engines.extend(results.by_ref().take(count));
    }
    measured.errors.into_iter().map(Problem::from).collect()
}
