//! One failure as a self-contained JSON file, and its replay.

use std::path::{Path, PathBuf};

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::program::{Restored, SavedProgram, anchored};
use crate::base::arch::{Arch, CModel};
use crate::base::error::Error;
use crate::base::files;
use crate::base::progress::Progress;
use crate::base::shell;
use crate::engines::{compiled, explore};
use crate::judge::explain::traced::compiled::{Terms, finding};
use crate::judge::explain::{self, Case, Detail};
use crate::judge::results::{Results, TestResult, fingerprint};
use crate::judge::run::{self, Settings, Subject};
use crate::judge::target::{Code, Target};
use crate::program::execution::Witness;
use crate::program::findings::{Compiler, Engine, EngineResult, Explanation};
use crate::read::backend::Backend;
use crate::read::input::{ErrorKind, InputError, Source};
use crate::read::lang::Test;
use crate::translate::expand::expand;
use crate::translate::toolchain::Toolchain;

/// Fields may be added. Any other change needs a new version.
const VERSION: u32 = 1;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct SavedFailure {
    /// The version of this format.
    litmus_failure: u32,
    pub failure: String,
    arch: Arch,
    pub engine: Engine,
    unroll: u32,
    #[serde(default)]
    c_model: CModel,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    compiler: Option<Compiler>,
    /// The hardware harness's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    seed: Option<u64>,
    /// shuttle's, for `litmus run --replay`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    schedule: Option<String>,
    test: File,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    program: Option<SavedProgram>,
    /// Its own file, and then each that it extends. A program may have none.
    backend: Vec<File>,
    /// Hardware has none.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    witness: Option<Witness>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct File {
    /// Only a program's is ever read. A backend's include directories are relative to it.
    pub path: PathBuf,
    pub text: String,
}

/// What to use in place of what was saved.
#[derive(Debug, Default)]
pub(crate) struct Changes {
    pub backend: Option<Backend>,
    pub arch: Option<Arch>,
    pub seed: Option<u64>,
    pub unroll: Option<u32>,
    pub c_model: Option<CModel>,
}

pub(crate) enum Replayed {
    /// The saved execution still happens, and fails.
    Witness { title: String, failure: String, explanation: Box<Explanation> },
    /// It does not, or there was none: this is what the engine finds now.
    Searched(Box<Results>),
}

/// Writes the failure behind `result`'s verdict, if there is one, to a new name in `directory`.
pub(crate) fn save(
    directory: &Path,
    subject: &Subject,
    backend: Option<&Backend>,
    result: &TestResult,
    options: &explore::Options,
) -> Result<Option<PathBuf>, Error> {
    let Some(saved) = SavedFailure::of(subject, backend, result, options) else { return Ok(None) };
    // Names may be any text, and two files may hold tests of one name.
    let word = |name: &str| {
        name.chars().map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).take(60).collect::<String>()
    };
    let backend_texts = saved.backend.iter().map(|file| file.text.as_str());
    let identity = fingerprint([subject.source().text()].into_iter().chain(backend_texts));
    let names = [subject.name()].into_iter().chain(backend.map(|backend| backend.name.as_str()));
    let name = format!("{}.{}.{}.json", names.map(word).join("."), saved.arch, &identity[..8]);
    let path = directory.join(name);
    saved.write(&path)?;
    Ok(Some(path))
}

impl File {
    fn of(source: &Source) -> File {
        let path = source.path();
        let path = if path.exists() { std::path::absolute(path).ok() } else { None }
            .unwrap_or_else(|| path.to_owned());
        File { path: path.to_string_lossy().into_owned().into(), text: source.text().to_owned() }
    }

    fn source(&self) -> Source {
        Source::new(&self.path, &self.text)
    }
}

impl SavedFailure {
    /// The first failure behind the verdict. A model's is taken before hardware's, for its witness.
    pub(crate) fn of(
        subject: &Subject,
        backend: Option<&Backend>,
        result: &TestResult,
        options: &explore::Options,
    ) -> Option<SavedFailure> {
        let engine: &EngineResult = result.deciding_failures().find(|engine| !engine.failures.is_empty())?;
        let finding = &engine.failures[0];
        let mut compiler = engine.compiler.clone();
        if let Some(compiler) = compiler.as_mut().filter(|_| result.program) {
            compiler.flags = anchored(&compiler.flags);
        }
        // A program's text is among its copies.
        let test = match File::of(subject.source()) {
            file if result.program => File { text: String::new(), ..file },
            file => file,
        };
        Some(SavedFailure {
            litmus_failure: VERSION,
            failure: finding.message.clone(),
            arch: result.arch?,
            engine: engine.engine,
            unroll: options.unroll,
            c_model: options.c_model,
            compiler,
            seed: finding.seed.or_else(|| engine.hardware.as_ref()?.seeds.first().copied()),
            schedule: finding.replay.clone(),
            test,
            program: subject.program().map(|test| SavedProgram::of(test, &result.inputs)),
            backend: backend.iter().flat_map(|backend| &backend.sources).map(File::of).collect(),
            witness: finding.witness.as_deref().cloned(),
        })
    }

    pub(crate) fn write(&self, path: &Path) -> Result<(), Error> {
        Ok(files::write_with(path, |out| {
            serde_json::to_writer_pretty(&mut *out, self)?;
            writeln!(out)
        })?)
    }

    pub(crate) fn read(path: &Path) -> Result<SavedFailure, InputError> {
        #[derive(Deserialize)]
        struct Version {
            litmus_failure: u32,
        }
        let source = Source::read(path)?;
        let invalid = |error: serde_json::Error| {
            let start =
                source.line_span(error.line() as u32).start as usize + error.column().saturating_sub(1);
            let cause = error.to_string();
            let cause = cause.rsplit_once(" at line ").map_or(cause.as_str(), |(cause, _)| cause);
            source
                .error(ErrorKind::Invalid, start..start + 1, format!("this is not a saved failure: {cause}"))
                .help(
                    "`litmus explain TEST --save FILE` writes one; to check a test's file, use `litmus run`",
                )
        };
        let version = serde_json::from_str::<Version>(source.text()).map_err(invalid)?.litmus_failure;
        let refuse = |message: String| InputError::new(ErrorKind::Invalid, message).in_file(path);
        if version != VERSION {
            let message =
                format!("this failure was saved in format {version}, and this litmus reads format {VERSION}");
            return Err(refuse(message).help("use the litmus that saved it"));
        }
        let saved: SavedFailure = serde_json::from_str(source.text()).map_err(invalid)?;
        if (saved.backend.is_empty() && saved.program.is_none()) || saved.unroll == 0 {
            return Err(refuse("this saved failure has no backend, or unrolls nothing".to_owned())
                .help("save it again"));
        }
        Ok(saved)
    }

    /// `settings` give the machines and the limits, and may name another compiler or other engines.
    /// `known` entries excuse nothing here.
    pub(crate) fn replay(
        &self,
        changes: Changes,
        settings: Settings,
        progress: &Progress,
    ) -> Result<Replayed, Error> {
        let saved_backend = || match &self.backend[..] {
            [] => Backend::find(run::DEFAULT_BACKEND),
            files => Backend::from_sources(&files.iter().map(File::source).collect_vec()),
        };
        let backend = changes.backend.map_or_else(saved_backend, Ok)?;
        let arch = changes.arch.unwrap_or(self.arch);
        let mut settings = Settings { arches: vec![arch], explain: Some(Detail::Full), ..settings };
        settings.options.unroll = changes.unroll.unwrap_or(self.unroll);
        settings.options.c_model = changes.c_model.unwrap_or(self.c_model);
        settings.budget.seed = changes.seed.or(self.seed).unwrap_or(settings.budget.seed);
        if settings.engines.is_empty() {
            settings.engines = self.engines(&backend, &settings);
            settings.compile_own_c = self.program.is_none();
        }
        let saved_flags = self.compiler.as_ref().map_or(&[][..], |compiler| &compiler.flags);
        let subject = match &self.program {
            Some(program) => {
                let Restored { subject, cflags } = program.restore(&self.test, saved_flags)?;
                self.fill_in_compiler(&mut settings, &cflags);
                subject
            }
            None => {
                let test = Test::parse(self.test.source())?;
                self.fill_in_compiler(&mut settings, saved_flags);
                if let Some(replayed) = self.replay_witness(&test, &backend, &settings) {
                    return Ok(replayed);
                }
                test.into()
            }
        };
        let mut results = run::check(&[subject], &[backend], &settings, progress)?;
        results.gate.strict = true;
        Ok(Replayed::Searched(Box::new(results)))
    }

    /// Only a complete engine can show that a bug has gone, so one always runs, unless the program was simulated.
    fn engines(&self, backend: &Backend, settings: &Settings) -> Vec<Engine> {
        let machines = || settings.machines.choose(&settings.arches, &settings.configured_machines);
        match self.engine {
            Engine::Hardware if !machines().is_empty() => vec![Engine::Compiled, Engine::Hardware],
            Engine::Simulate => vec![Engine::Simulate],
            Engine::Hardware | Engine::Compiled => vec![Engine::Compiled],
            _ if self.program.is_some() => vec![Engine::C11],
            _ if backend.wraps_header || !settings.cc.is_empty() => vec![Engine::Compiled],
            Engine::Isa => vec![Engine::Isa],
            Engine::C11 | Engine::Loom | Engine::Shuttle => vec![Engine::C11],
        }
    }

    /// A program's flags may say what it is, so they hold on any architecture.
    fn fill_in_compiler(&self, settings: &mut Settings, flags: &[String]) {
        let Some(compiler) = &self.compiler else { return };
        let same_arch = settings.arches == [self.arch];
        if settings.cc.is_empty() && same_arch {
            settings.cc = vec![compiler.cc.clone()];
        }
        if settings.cflags.is_empty() && (same_arch || self.program.is_some()) {
            settings.cflags =
                vec![shell::join(flags.iter().filter(|flag| same_arch || !flag.starts_with("-m")))];
        }
    }

    /// What a program's replay is about, if that is not all in the saved file.
    pub(crate) fn live_file(&self) -> Option<&Path> {
        Some(&*self.test.path).filter(|path| self.program.is_some() && path.is_file())
    }

    /// None if the program, as it is now, no longer makes the saved execution.
    fn replay_witness(&self, test: &Test, backend: &Backend, settings: &Settings) -> Option<Replayed> {
        let (witness, arch) = (self.witness.as_ref()?, settings.arches[0]);
        let c11 = expand(test, backend).ok();
        let (title, source) = (format!("{}: {} on {arch}", test.name, backend.name), test.source.text());
        let target = match (self.engine, &settings.engines[..], &settings.cc[..], &settings.cflags[..]) {
            (Engine::C11 | Engine::Loom | Engine::Shuttle, [Engine::C11], ..) => Target::C11,
            (Engine::Isa, [Engine::Isa], ..) => Target::Isa(arch),
            (Engine::Compiled, [Engine::Compiled], [cc], [flags]) => {
                let toolchain = Toolchain::new(arch, Some(cc), &shlex::split(flags)?).ok()?;
                let built = &compiled::build(&[test], backend, &toolchain).pop()?.ok()?;
                return found_again(witness, &Terms { built, source, c11: c11.as_ref() }, title, settings);
            }
            _ => return None,
        };
        let c11 = &c11?;
        target.lower(c11.clone()).iter().find_map(|program| {
            let code = if self.engine == Engine::Shuttle { Code::Interleaved } else { target.code(program) };
            let case = Case { title: &title, source, c11, code, options: settings.options };
            let explanation = Box::new(explain::explain(&case, witness, Detail::Full).ok()?);
            Some(Replayed::Witness {
                title: title.clone(),
                failure: explain::headline(case.program(), witness),
                explanation,
            })
        })
    }
}

/// Machine code cannot be steered along a witness. But the search of the same code finds the same one.
fn found_again(witness: &Witness, terms: &Terms, title: String, settings: &Settings) -> Option<Replayed> {
    let told = |trace, detail| finding(trace, terms, &title, &settings.options, detail).ok();
    let failures = terms.built.search(terms.built.model(), &settings.options).report.failures;
    let same =
        failures.iter().find(|it| told(it, None).is_some_and(|it| it.witness.as_deref() == Some(witness)));
    let found = told(same?, Some(Detail::Full))?;
    let explanation = Box::new(Explanation::clone(found.explanation.as_ref()?));
    Some(Replayed::Witness { title, failure: found.message, explanation })
}
