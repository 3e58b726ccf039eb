//! The hardware engine's turn for programs, one at a time.

use std::collections::HashSet;

use crate::base::progress::Progress;
use crate::engines::hardware::{Budget, Launch, Machine};
use crate::judge::results::Problem;
use crate::judge::run::{Checked, Settings};
use crate::program::findings::{Compiler, Engine, EngineResult, Status};

/// An executable that is built, and waits for its machine.
pub(in crate::judge::run) struct Waiting {
    /// Which of its program's results it is for.
    pub result: usize,
    pub launch: Launch,
    pub machine: Machine,
    pub compiler: Option<Compiler>,
}

/// Adds the hardware's results to `checked`. A machine that has failed is not waited for again.
pub(in crate::judge::run) fn run(checked: &mut [Checked], settings: &Settings, progress: &Progress) {
    let count: usize = checked.iter().map(|checked| checked.waiting.len()).sum();
    if count == 0 {
        return;
    }
    progress.set_length(count as u64);
    progress.set_position(0);
    progress.set_message("on hardware");
    let budget = Budget { deadline: settings.options.deadline, ..settings.budget };
    let mut failed = HashSet::new();
    for Checked { results, problems, waiting } in checked {
        for Waiting { result, launch, machine, compiler } in waiting.drain(..) {
            let key = (machine.name().to_owned(), launch.toolchain.arch);
            let (found, error) = if failed.contains(&key) {
                (EngineResult::skipped(Engine::Hardware, format!("{} failed", machine.name())), None)
            } else {
                launch.run(&machine, &budget)
            };
            if let Some(error) = error {
                failed.extend((found.status == Status::Skipped && !machine.is_here()).then_some(key));
                problems.push(Problem::from(error));
            }
            results[result].engines.push(EngineResult { compiler, ..found });
            progress.inc(1);
        }
    }
}
