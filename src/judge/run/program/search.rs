//! Searches a program's executables, and makes an engine's result of what is found.

use std::sync::Arc;

use itertools::Itertools;
use sha2::{Digest, Sha256};

use super::build::shared;
use super::{Task, in_file, words};
use crate::base::arch::{CModel, MemoryModel};
use crate::base::error::Error;
use crate::engines::explore::Options;
use crate::judge::results::Problem;
use crate::judge::run::{Settings, stop, trial};
use crate::program::Program;
use crate::program::findings::{Engine, EngineResult, Outcomes};
use crate::read::program::{ProgramTest, Sources};
use crate::translate::executable::Executable;
use crate::translate::toolchain::{self, Built};

const OPTIMISED: &str =
    "the program does not build at -O0, so an access that the compiler removed is not judged";

/// One for each task. Hardware's have none, nor those that did not build.
pub(super) fn all(
    test: &ProgramTest,
    tasks: &[Task],
    built: &[Result<Built, toolchain::Error>],
    settings: &Settings,
) -> Vec<Option<Result<EngineResult, Problem>>> {
    let wanted = tasks.iter().zip(built).map(|(task, built)| Some((task, built.as_ref().ok()?)));
    let wanted = wanted.map(|wanted| wanted.filter(|(task, _)| task.engine.is_complete())).collect_vec();
    let identity = |wanted: &Option<(&Task, &Built)>| {
        let (task, Built { executable, .. }) = (*wanted)?;
        let bytes = std::fs::read(executable).ok().filter(|_| tasks.len() > 1);
        Some((
            task.engine,
            task.backend.map(|it| it.name.clone()),
            bytes.map(Sha256::digest).ok_or(executable.clone()),
        ))
    };
    shared(&wanted, identity, |wanted| wanted.map(|(task, built)| search(test, task, built, settings)))
}

fn search(
    test: &ProgramTest,
    task: &Task,
    built: &Built,
    settings: &Settings,
) -> Result<EngineResult, Problem> {
    let options = &Options { first_failure: true, ..settings.options };
    let stopped = || {
        let reason = stop::reason(stop::requested(options)?, &Program::default(), options);
        Some(EngineResult::inconclusive(task.engine, reason))
    };
    let executable = match Executable::open(&built.executable, options.deadline) {
        Ok(executable) => executable,
        Err(error) => return stopped().ok_or_else(|| in_file(Error::from(error), test)),
    };
    let reason = format!("{} code cannot be searched by this build", executable.isa);
    Ok(EngineResult::inconclusive(task.engine, reason))
}
