//! The library's public face: a few types over what `litmus run` does.

use std::fmt;
use std::num::NonZeroU32;
use std::path::Path;
use std::time::Duration;

use crate::base::exit::Exit;
use crate::base::progress::Progress;
use crate::judge::config::{Arches, Config, Deny, Timeout};
use crate::judge::explain::Detail;
use crate::judge::results::{Results, TestResult};
use crate::judge::run::{self, Depth, Selection, Settings, Subject};
use crate::read::input::Source;
use crate::{Arch, CModel, Engine, Error, Verdict, report};

/// Tests to check, and how. Each method that names something adds to what was named before.
///
/// What is not named is as for `litmus run`: the built-in suite, the `stdatomic` backend and this
/// machine's architecture. Only the engines differ. They are [`Engine::C11`] and [`Engine::Isa`], which
/// need no tool and give the same answer on every machine, and [`Engine::Compiled`] for a backend with C of
/// its own. A program gets [`Engine::C11`] and [`Engine::Compiled`], which need a compiler.
#[derive(Clone, Debug, Default)]
#[must_use = "a check does nothing until it is run"]
pub struct Check {
    config: Config,
    sources: Vec<Source>,
}

impl Check {
    /// A check with nothing named. It reads no `litmus.yaml`.
    pub fn new() -> Check {
        Check::default()
    }

    /// A check with the settings and the accepted failures of a `litmus.yaml`.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, or is not valid.
    pub fn from_config(path: impl AsRef<Path>) -> Result<Check, Error> {
        Ok(Check { config: Config::read(path.as_ref())?, sources: Vec::new() })
    }

    /// A built-in test by name, a test's file, a program's source or executable, or a directory of tests.
    pub fn test(mut self, name_or_path: impl AsRef<Path>) -> Check {
        self.config.tests.push(name_or_path.as_ref().to_string_lossy().into_owned());
        self
    }

    /// Makes a directory of tests take in its subdirectories.
    pub fn recursive(mut self) -> Check {
        self.config.recursive = true;
        self
    }

    /// A test given as text. Errors call it `file_name`; one that ends in `.litmus` makes it a herd file,
    /// and one that ends in `.c`, `.cc` or `.cpp` a program.
    pub fn source(mut self, file_name: &str, text: &str) -> Check {
        self.sources.push(Source::new(file_name, text));
        self
    }

    /// A built-in backend by name, or a backend's file.
    pub fn backend(mut self, name_or_path: impl AsRef<Path>) -> Check {
        self.config.backend.push(name_or_path.as_ref().to_string_lossy().into_owned());
        self
    }

    /// An architecture.
    pub fn arch(mut self, arch: Arch) -> Check {
        self.config.arch.push(Arches::One(arch));
        self
    }

    /// Every architecture.
    pub fn all_arches(mut self) -> Check {
        self.config.arch.push(Arches::All);
        self
    }

    /// An engine, in place of the default ones.
    pub fn engine(mut self, engine: Engine) -> Check {
        self.config.engine.push(engine);
        self
    }

    /// A C compiler, as `--cc` takes it.
    pub fn cc(mut self, compiler: &str) -> Check {
        self.config.cc.push(compiler.to_owned());
        self
    }

    /// One set of the compiler's flags, as `--cflags` takes it.
    pub fn cflags(mut self, flags: &str) -> Check {
        self.config.cflags.push(flags.to_owned());
        self
    }

    /// Makes known failures fail.
    pub fn strict(mut self) -> Check {
        self.config.strict = true;
        self
    }

    /// Makes [`Verdict::Fragile`] fail.
    pub fn deny_fragile(mut self) -> Check {
        self.config.deny.push(Deny::Fragile);
        self
    }

    /// Makes [`Verdict::Skipped`] fail.
    pub fn deny_skipped(mut self) -> Check {
        self.config.deny.push(Deny::Skipped);
        self
    }

    /// Makes warnings fail: a suspect test, a stale `known` entry, or tests that were left out.
    pub fn deny_warnings(mut self) -> Check {
        self.config.deny.push(Deny::Warnings);
        self
    }

    /// How many turns of a loop are explored, waits aside. The default is 16, and the least is 1.
    pub fn unroll(mut self, turns: u32) -> Check {
        self.config.unroll = Some(NonZeroU32::new(turns).unwrap_or(NonZeroU32::MIN));
        self
    }

    /// The standard whose release sequences [`Engine::C11`] follows. The default is [`CModel::C11`].
    pub fn c_model(mut self, model: CModel) -> Check {
        self.config.c_model = Some(model);
        self
    }

    /// What has not finished this long after the start is [`Verdict::Inconclusive`].
    pub fn timeout(mut self, timeout: Duration) -> Check {
        self.config.timeout = Some(Timeout(timeout));
        self
    }

    /// Checks every test with every backend on every architecture, on all cores. It prints nothing.
    ///
    /// # Errors
    ///
    /// If a test or a backend is missing or not valid, or a compiler or a machine fails. A test that
    /// fails is no error: see [`Report::passed`].
    pub fn run(&self) -> Result<Report, Error> {
        run::pool(None).build().map_err(Error::tool)?.install(|| self.results()).map(Report)
    }

    fn results(&self) -> Result<Results, Error> {
        let only_sources = self.config.tests.is_empty() && !self.sources.is_empty();
        let depth = Depth::of(self.config.recursive);
        let Selection { mut subjects, errors, left_out } =
            if only_sources { Selection::default() } else { run::select(&self.config.tests, &[], depth)? };
        errors.into_iter().next().map_or(Ok(()), Err)?;
        for source in &self.sources {
            subjects.push(Subject::parse(source.clone())?);
        }
        let mut settings = Settings { explain: Some(Detail::Full), ..Settings::of(&self.config)? };
        if settings.engines.is_empty() {
            settings.compile_own_c = true;
            let compiled = (!settings.cc.is_empty()).then_some(Engine::Compiled);
            settings.engines = [Engine::C11, Engine::Isa].into_iter().chain(compiled).collect();
        }
        let results =
            run::check(&subjects, &run::backends(&self.config.backend)?, &settings, &Progress::default())?;
        match results.errors.first() {
            Some(problem) => Err(Error::new(problem.blame, problem.message.clone())),
            None => Ok(Results { gate: self.config.gate(), left_out, ..results }),
        }
    }
}

/// What a [`Check`] found. It displays as the table of `litmus run`.
#[derive(Clone, Debug)]
#[must_use = "a report may hold failures: call `assert_passed`"]
pub struct Report(Results);

impl Report {
    /// Whether `litmus run` would exit with 0. A search that was cut short does not pass.
    pub fn passed(&self) -> bool {
        self.0.exit() == Exit::Success
    }

    /// For a `#[test]`.
    ///
    /// # Panics
    ///
    /// Unless it [passed](Report::passed). The message is the table, and why each test fails.
    #[track_caller]
    pub fn assert_passed(&self) {
        assert!(self.passed(), "litmus tests did not pass\n\n{self}");
    }

    /// One for each test, backend and architecture, in that order.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = Row<'_>> {
        self.0.results.iter().map(Row)
    }

    /// As `--format json` prints it, with every outcome. `litmus report` reads it.
    pub fn to_json(&self) -> String {
        let mut json = Vec::new();
        report::json::write(&self.0, &mut json).expect("results have only strings as keys");
        String::from_utf8(json).expect("JSON is UTF-8")
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&report::plain(&self.0))
    }
}

/// One test with one backend on one architecture.
#[derive(Clone, Copy, Debug)]
pub struct Row<'a>(&'a TestResult);

impl<'a> Row<'a> {
    /// The test's name.
    pub fn test(&self) -> &'a str {
        &self.0.test
    }

    /// The backend's name. A herd file has none, nor has a program that uses no operation of `<litmus.h>`.
    pub fn backend(&self) -> Option<&'a str> {
        self.0.backend.as_deref()
    }

    /// The architecture. A herd file in C has none.
    pub fn arch(&self) -> Option<Arch> {
        self.0.arch
    }

    /// What the engines found together.
    pub fn verdict(&self) -> Verdict {
        self.0.verdict
    }

    /// Whether `known` entries accept its failure.
    pub fn is_known(&self) -> bool {
        self.0.known
    }
}
