//! The executables of a program, and what is said when there is none.

use itertools::Itertools;
use rayon::prelude::*;

use super::{Task, from_here, in_file, words};
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::engines::hardware::Launch;
use crate::judge::results::Problem;
use crate::judge::run::Settings;
use crate::program::findings::{Engine, EngineResult};
use crate::read::backend::Backend;
use crate::read::input::{ErrorKind, InputError};
use crate::read::program::{Body, ProgramTest};
use crate::translate::emit::{Layer, portable_operations};
use crate::translate::executable::Executable;
use crate::translate::toolchain::{self, Built, Link, Purpose, Recipe, Toolchain};

/// An executable has one: the first of those asked for that is of its instruction set.
pub(crate) fn arches_of(test: &ProgramTest, settings: &Settings) -> Result<Vec<Arch>, Problem> {
    let Body::Executable(path) = &test.body else { return Ok(settings.arches.clone()) };
    let isa = Executable::isa_of(path).map_err(|error| in_file(Error::from(error), test))?;
    match settings.arches.iter().find(|arch| arch.isa() == isa) {
        Some(&arch) => Ok(vec![arch]),
        None if settings.arch_is_default => Ok(vec![isa.arch()]),
        None => {
            let message =
                format!("this executable is for {isa}, not for {}", settings.arches.iter().join(" or "));
            let error = InputError::new(ErrorKind::Invalid, message).in_file(path);
            Err(error
                .help(format!("pass --arch {isa}, or name the sources, which litmus builds for any target"))
                .into())
        }
    }
}

/// The program as it runs on a machine that is out of reach: once, or with each backend if it uses one.
pub(crate) fn launches<'a>(
    test: &ProgramTest,
    backends: &'a [Backend],
    toolchain: &Toolchain,
) -> Result<Vec<(Option<&'a Backend>, Launch)>, Error> {
    let settings = Settings { arches: vec![toolchain.arch], ..Settings::default() };
    arches_of(test, &settings).map_err(|problem| Error::new(problem.blame, problem.message))?;
    let toolchain = toolchain.at_level_of(test.sources().map_or(&[], |sources| &sources.cflags));
    let launch = |backend| {
        let Built { executable, .. } =
            build(test, Some(&toolchain), Purpose::Machine(Link::Static), backend)?;
        Ok((backend, Launch { executable, words: words(test), toolchain: toolchain.clone() }))
    };
    match launch(None) {
        Err(toolchain::Error::NeedsBackend) => Ok(backends.iter().map(Some).map(launch).try_collect()?),
        launch => Ok(vec![launch?]),
    }
}

/// The user's own executable is what it is, for any toolchain.
fn build(
    test: &ProgramTest,
    toolchain: Option<&Toolchain>,
    purpose: Purpose,
    backend: Option<&Backend>,
) -> Result<Built, toolchain::Error> {
    let (Some(sources), Some(toolchain)) = (test.sources(), toolchain) else {
        return Ok(Built { executable: test.source.path().to_owned(), inputs: Vec::new(), optimised: false });
    };
    if let Some(path) = backend.and_then(|backend| backend.c(toolchain.arch).absent_dir.clone()) {
        return Err(toolchain::Error::NoDirectory { path });
    }
    let operations = backend.map(|backend| portable_operations(&Layer::for_toolchain(backend, toolchain)));
    toolchain.program(Recipe { sources, purpose, operations: operations.as_ref() })
}

/// One for each task.
pub(super) fn all(test: &ProgramTest, tasks: &[Task]) -> Vec<Result<Built, toolchain::Error>> {
    let command = |task: &Task| {
        let compiler = task.toolchain.as_ref().map(|it| (it.compiler.name.clone(), it.flags()));
        let operations = task.backend.map(|backend| (backend.name.clone(), task.arch));
        (task.arch.isa(), compiler, operations, task.purpose())
    };
    shared(tasks, command, |task| build(test, task.toolchain.as_ref(), task.purpose(), task.backend))
}

/// What `work` gives for each item, on all cores, and only once for those with equal keys.
pub(super) fn shared<T: Sync, K: PartialEq, R: Clone + Send>(
    items: &[T],
    key: impl Fn(&T) -> K,
    work: impl Fn(&T) -> R + Sync,
) -> Vec<R> {
    let keys = items.iter().map(key).collect_vec();
    let firsts = keys.iter().map(|key| keys.iter().position(|other| other == key)).collect_vec();
    let own = items.par_iter().zip(&firsts).enumerate().with_max_len(1);
    let done: Vec<_> = own.map(|(at, (item, &first))| (first == Some(at)).then(|| work(item))).collect();
    firsts.into_iter().filter_map(|first| done[first?].clone()).collect()
}

/// A mistake in the program is told once, although each build meets it.
pub(super) fn problems(tasks: &[Task], built: &[Result<Built, toolchain::Error>]) -> Vec<Problem> {
    let errors = tasks.iter().zip(built).filter_map(|(task, built)| Some((task, built.as_ref().err()?)));
    let errors = errors.sorted_by_key(|(task, _)| task.engine == Engine::C11).map(|(_, error)| error);
    let problem = |error: &toolchain::Error| match (error, Error::from(error.clone()).into()) {
        (toolchain::Error::Program(complaint), problem) => {
            Problem { file: Some(from_here(&complaint.file)), line: complaint.line, ..problem }
        }
        (_, problem) => problem,
    };
    let identity = |problem: &Problem| {
        problem.file.clone().map(|file| (file, problem.line)).ok_or(problem.message.clone())
    };
    errors.filter(|error| !error.is_interrupted()).map(problem).unique_by(identity).collect()
}

pub(super) fn unbuilt(engine: Engine, error: &toolchain::Error) -> EngineResult {
    match engine {
        _ if error.is_interrupted() => EngineResult::inconclusive(engine, error.to_string()),
        Engine::Hardware => EngineResult::skipped(engine, "it did not compile"),
        _ => EngineResult::inconclusive(engine, "it could not be built: see the error"),
    }
}
