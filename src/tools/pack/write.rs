//! Writes a bundle, whole or not at all.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use itertools::Itertools;

use super::{Case, Launched, MAGIC, Manifest, VERSION};
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::files::WriteError;
use crate::base::shell::{self, quote};
use crate::engines::hardware::{Budget, Builder, HARNESS, Launch, Legend, source};
use crate::judge::results::TestResult;
use crate::program::findings::{Engine, EngineResult};
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::translate::emit::Layer;
use crate::translate::toolchain::{Link, Toolchain};

/// One test with one backend.
pub(crate) struct Packed<'a> {
    pub test: &'a Test,
    /// With no engine's result yet.
    pub result: TestResult,
    /// Why a failure of it on hardware is accepted, if it is.
    pub known: Option<String>,
}

pub(crate) struct Bundle<'a> {
    arch: Arch,
    /// Without one, the machine compiles the sources itself.
    toolchain: Option<&'a Toolchain>,
    manifest: Manifest,
    files: Vec<(String, Vec<u8>, Mode)>,
    /// The lines of `run.sh` that start the programs.
    steps: Vec<String>,
}

#[derive(Clone, Copy)]
enum Mode {
    Data = 0o644,
    Executable = 0o755,
}

impl<'a> Bundle<'a> {
    pub(crate) fn new(arch: Arch, toolchain: Option<&'a Toolchain>) -> Bundle<'a> {
        let compiler = toolchain.map(Toolchain::describe);
        let manifest = Manifest { compiler, programs: Vec::new(), skipped: Vec::new(), launched: Vec::new() };
        let files = vec![("harness.c".to_owned(), HARNESS.into(), Mode::Data)];
        Bundle { arch, toolchain, manifest, files, steps: Vec::new() }
    }

    /// How many tests it will run, counting each once for every backend.
    pub(crate) fn cases(&self) -> usize {
        self.manifest.programs.iter().map(Vec::len).sum::<usize>() + self.manifest.launched.len()
    }

    pub(crate) fn add(&mut self, backend: &Backend, tests: Vec<Packed<'_>>) -> Result<(), Error> {
        let layer = match self.toolchain {
            Some(toolchain) => Layer::for_toolchain(backend, toolchain),
            None => Layer::new(backend, self.arch),
        };
        let (mut runnable, mut cases) = (Vec::new(), Vec::new());
        for Packed { test, mut result, known } in tests {
            if let Err(missing) = layer.supports(test) {
                result.engines.push(EngineResult::skipped(Engine::Hardware, missing.to_string()));
                self.manifest.skipped.push(result);
            } else {
                runnable.push(test);
                cases.push(Case { result, legend: Legend::of(test), known });
            }
        }
        let (number, source) = (self.manifest.programs.len(), source(&layer, runnable));
        if let Some(toolchain) = self.toolchain {
            let executable = Builder::new(&layer, toolchain, Link::Static).executable(&source)?;
            let bytes = fs::read(executable).map_err(Error::tool)?;
            self.files.push((format!("tests-{number}"), bytes, Mode::Executable));
        }
        self.files.push((format!("tests-{number}.c"), source.into(), Mode::Data));
        let flags = shell::join(layer.cflags());
        self.steps.push(format!("program {number} {} {} \"$@\"", quote(&backend.name), quote(&flags)));
        self.manifest.programs.push(cases);
        Ok(())
    }

    /// Programs are added after every backend's tests.
    pub(crate) fn add_program(
        &mut self,
        launch: &Launch,
        launched: Launched,
        budget: &Budget,
    ) -> Result<(), Error> {
        let number = self.manifest.programs.len() + self.manifest.launched.len();
        let bytes = fs::read(launch.packed()?).map_err(Error::tool)?;
        self.files.push((format!("program-{number}"), bytes, Mode::Executable));
        let (name, words) = (quote(&launched.result.test), quote(&shell::join(launch.options())));
        self.steps.push(format!(
            "launch {number} {name} {words} {} \"$@\"",
            budget.of_program().limits().join(" ")
        ));
        self.manifest.launched.push(launched);
        Ok(())
    }

    /// `directory` must not exist, or be empty. Without a `seed`, each run of the bundle draws its own.
    pub(crate) fn write(mut self, directory: &Path, budget: &Budget, seed: Option<u64>) -> Result<(), Error> {
        let options = budget.limits().into_iter().chain(seed.map(|seed| format!("--seed {seed}"))).join(" ");
        let script = include_str!("run.sh")
            .replace("@ARCH@", &self.arch.isa().to_string())
            .replace("@OPTIONS@", &options)
            .replace(r#"program @EACH@ "$@""#, &self.steps.join("\n"));
        let manifest = serde_json::to_string(&self.manifest).map_err(Error::tool)?;
        self.files.push(("manifest".to_owned(), format!("{MAGIC}{VERSION} {manifest}\n").into(), Mode::Data));
        self.files.push(("run.sh".to_owned(), script.into(), Mode::Executable));
        Ok(self.save(directory).map_err(|cause| WriteError { path: directory.to_owned(), cause })?)
    }

    fn save(&self, directory: &Path) -> io::Result<()> {
        let directory = std::path::absolute(directory)?;
        let parent = directory.parent().unwrap_or(&directory);
        fs::create_dir_all(parent)?;
        let permissions = |mode| Permissions::from_mode(mode as u32);
        let draft = tempfile::Builder::new()
            .prefix(".litmus-")
            .permissions(permissions(Mode::Executable))
            .tempdir_in(parent)?;
        for (name, contents, mode) in &self.files {
            fs::write(draft.path().join(name), contents)?;
            fs::set_permissions(draft.path().join(name), permissions(*mode))?;
        }
        fs::rename(draft.path(), &directory)
    }
}
