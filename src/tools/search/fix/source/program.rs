//! A whole program, under `c11` and `compiled`.

use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use itertools::Itertools;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use sha2::{Digest, Sha256};

use super::Request;
use super::failure::Outcome;
use super::mirror::View;
use super::subject::{Subject, Target, unbuilt};
use crate::base::arch::{CModel, MemoryModel};
use crate::base::error::Error;
use crate::engines::explore::Options;
use crate::engines::unfold::{self, Job, Report, Start};
use crate::judge::explain::traced::program::finding;
use crate::judge::run::stop_requested;
use crate::program::Operation;
use crate::program::findings::Engine;
use crate::read::backend::Backend;
use crate::read::input::{ErrorKind, InputError};
use crate::read::program::{ProgramTest, Sources};
use crate::translate::emit::{Layer, portable_operations};
use crate::translate::executable::Executable;
use crate::translate::toolchain::{self, Built, Link, Purpose, Recipe, Toolchain};

pub(super) struct Program<'a> {
    test: &'a ProgramTest,
    sources: &'a Sources,
    backend: Option<&'a Backend>,
    targets: Vec<Target>,
    inputs: Vec<PathBuf>,
    options: Options,
    /// By the machine's model and the executable's hash, since many targets and some changes give the same one.
    searched: Mutex<FxHashMap<(MemoryModel, [u8; 32]), Outcome>>,
}

fn build(
    sources: &Sources,
    engine: Engine,
    toolchain: &Toolchain,
    backend: Option<&Backend>,
) -> Result<Built, toolchain::Error> {
    if let Some(path) = backend.and_then(|backend| backend.c(toolchain.arch).absent_dir.clone()) {
        return Err(toolchain::Error::NoDirectory { path });
    }
    let purpose = if engine == Engine::C11 { Purpose::Language } else { Purpose::Machine(Link::Dynamic) };
    let operations = backend.map(|backend| portable_operations(&Layer::for_toolchain(backend, toolchain)));
    toolchain.program(Recipe { sources, purpose, operations: operations.as_ref() })
}

impl<'a> Program<'a> {
    /// Builds it as it is, for every target. The backend counts only if the program calls its operations.
    pub(super) fn new(
        test: &'a ProgramTest,
        offered: &'a Backend,
        request: &Request,
    ) -> Result<Program<'a>, Error> {
        let Some(sources) = test.sources() else {
            let error = InputError::new(ErrorKind::Invalid, "an executable has no source to repair");
            return Err(error.in_file(test.source.path()).help("name its sources instead").into());
        };
        let attempt = |backend| {
            let mut targets = Target::all(request, &request.engines, backend);
            for target in &mut targets {
                (target.toolchain, target.cases) = (target.toolchain.at_level_of(&sources.cflags), vec![0]);
            }
            // A mistake in the program is best told by a build that adds nothing to it.
            let own = |target: &Target| build(sources, target.engine, &target.toolchain, backend);
            targets.iter().find(|it| it.engine == Engine::Compiled).map(own).transpose()?;
            let built: Vec<Built> = targets.par_iter().map(own).collect::<Result<_, _>>()?;
            Ok((backend, targets, built.into_iter().flat_map(|built| built.inputs).unique().collect()))
        };
        let (backend, targets, inputs) = match attempt(None) {
            Err(toolchain::Error::NeedsBackend) => attempt(Some(offered)),
            built => built,
        }?;
        let options = request.settings.options;
        let c_model = if sources.has_cpp() { CModel::Cpp20 } else { options.c_model };
        let options = Options { first_failure: true, c_model, ..options };
        Ok(Program { test, sources, backend, targets, inputs, options, searched: Mutex::default() })
    }

    pub(super) fn c_model(&self) -> CModel {
        self.options.c_model
    }

    fn build(&self, view: &View, target: &Target) -> Result<Built, toolchain::Error> {
        let sources = view.sources(self.sources);
        let backend = self.backend.map(|backend| view.backend(backend));
        build(&sources, target.engine, &view.toolchain(&target.toolchain), backend.as_ref())
    }

    /// None if the command is stopped first.
    fn search<T>(
        &self,
        built: &Built,
        target: &Target,
        read: impl Fn(&Job, &Report) -> T,
    ) -> Result<Option<T>, Error> {
        let executable = match Executable::open(
            &built.executable,
            Some(&target.toolchain.compiler),
            self.options.deadline,
        ) {
            Err(_) if stop_requested(&self.options).is_some() => return Ok(None),
            opened => opened?.on(target.toolchain.arch),
        };
        let model =
            if target.engine == Engine::C11 { self.c_model().model() } else { executable.arch.model() };
        let words = [&self.test.name].into_iter().chain(&self.test.args).map(|word| word.replace('\0', ""));
        let job = Job {
            executable: &executable,
            start: &Start::Main(words.collect()),
            model,
            options: &self.options,
        };
        Ok(Some(read(&job, &unfold::search(&job))))
    }
}

impl Subject for Program<'_> {
    fn name(&self) -> &str {
        &self.test.name
    }

    fn targets(&self) -> &[Target] {
        &self.targets
    }

    fn inputs(&self) -> &[PathBuf] {
        &self.inputs
    }

    fn backend(&self) -> Option<&Backend> {
        self.backend
    }

    fn has_cpp(&self) -> bool {
        self.sources.has_cpp()
    }

    fn test(&self, _: usize) -> Option<(&str, &[Operation])> {
        None
    }

    fn run(&self, view: &View, target: &Target, _: &[usize]) -> Result<Vec<Outcome>, Error> {
        let built = match self.build(view, target) {
            Ok(built) => built,
            Err(error) => return Ok(vec![unbuilt(view, error)?]),
        };
        view.confirm(&built.inputs)?;
        let searched = || self.searched.lock().unwrap_or_else(PoisonError::into_inner);
        let digest: [u8; 32] = Sha256::digest(target.toolchain.cache.read(&built.executable)?).into();
        let key = (target.toolchain.arch.model(), digest);
        if let Some(outcome) = searched().get(&key) {
            return Ok(vec![outcome.clone()]);
        }
        let outcome = self.search(&built, target, |job, report| Outcome::of(job, report, &[]))?;
        let outcome = outcome.unwrap_or_else(|| Outcome::Unknown("it was stopped".to_owned()));
        searched().insert(key, outcome.clone());
        Ok(vec![outcome])
    }

    fn headline(&self, view: &View, target: &Target) -> Result<Option<String>, Error> {
        let Ok(built) = self.build(view, target) else { return Ok(None) };
        let told = |job: &Job, report: &Report| {
            Some(finding(job, report.failures.first()?, self.name(), None).ok()?.message)
        };
        Ok(self.search(&built, target, told)?.flatten())
    }
}
