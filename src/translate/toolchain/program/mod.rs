//! Builds a user's whole program.
//!
//! A small program is checked in less time than it is compiled, so the usual one takes one command. What
//! few programs need is added only when the compiler or the linker has complained of its lack.

mod complaint;
mod headers;
mod instrument;

use std::path::{Path, PathBuf};

use itertools::Itertools;
use rayon::prelude::*;

pub(crate) use complaint::Complaint;
pub(crate) use headers::litmus_header;
use instrument::Steps;

use super::tracked::{Made, tracking, write};
use super::{Error, Family, Link, Toolchain};
use crate::base::arch::Isa;
use crate::base::process::Command;
use crate::read::program::{Language, Sources, Unit};

/// What an executable is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Purpose {
    /// It is the user's own code, and runs on a machine.
    Machine(Link),
    /// It announces C's accesses to the thread sanitizer's hooks, and runs only in the interpreter.
    Language,
}

/// A backend as C, for the operations of `<litmus.h>`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Operations {
    pub header: String,
    pub flags: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Recipe<'a> {
    pub sources: &'a Sources,
    pub purpose: Purpose,
    pub operations: Option<&'a Operations>,
}

#[derive(Clone, Debug)]
pub(crate) struct Built {
    /// It belongs to the cache.
    pub executable: PathBuf,
    /// The sources and headers that it was made from, but for litmus's own.
    pub inputs: Vec<PathBuf>,
    /// It is for [`Purpose::Language`], and did not build without optimisation.
    pub optimised: bool,
}

/// How one attempt differs from the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
struct Allowances {
    /// The hooks of other checkers need no declaration, and get a definition.
    hooks: bool,
    integers: bool,
    without_libatomic: bool,
    optimised: bool,
}

struct Attempt<'a> {
    toolchain: &'a Toolchain,
    recipe: Recipe<'a>,
    allowances: Allowances,
    /// Where litmus's headers are.
    headers: &'a Path,
}

impl Toolchain {
    pub(crate) fn program(&self, recipe: Recipe<'_>) -> Result<Built, Error> {
        super::target::check_flags(&self.flags_around(&recipe.sources.cflags))?;
        let headers = &headers::folder(&self.cache, recipe.operations)?;
        let mut allowances = Allowances::default();
        loop {
            let error = match (Attempt { toolchain: self, recipe, allowances, headers }).build() {
                Ok(Made { path, mut inputs }) => {
                    inputs.retain(|input| !self.cache.contains(input));
                    return Ok(Built { executable: path, inputs, optimised: allowances.optimised });
                }
                Err(error) => error,
            };
            let Some(output) = error.rejection() else { return Err(error) };
            if recipe.operations.is_none() && headers::names_an_operation(output) {
                return Err(Error::NeedsBackend);
            } else if complaint::lacks_cpp(output) {
                return Err(Error::NoCpp(self.arch.isa()));
            } else if output.contains("__VERIFIER_") && !allowances.hooks {
                allowances.hooks = true;
            } else if complaint::lacks_integers(output) && !allowances.integers {
                allowances.integers = true;
            } else if complaint::lacks_libatomic(output) && !allowances.without_libatomic {
                allowances.without_libatomic = true;
            } else if recipe.purpose == Purpose::Language && !allowances.optimised {
                allowances.optimised = true;
            } else {
                let complaint = Complaint::of(output, recipe.sources, &self.compiler.name);
                return Err(complaint.map_or(error, |complaint| Error::Program(Box::new(complaint))));
            }
        }
    }
}

impl Attempt<'_> {
    fn build(&self) -> Result<Made, Error> {
        let hooks = self
            .allowances
            .hooks
            .then(|| self.toolchain.object(headers::HOOKS, &["-w".to_owned()]))
            .transpose()?;
        let mut linking = self.linking(hooks);
        linking.extend(self.toolchain.promise(&self.flags(None))?);
        let units = &self.recipe.sources.units;
        if let [unit] = &units[..] {
            return self.compile(unit, &linking);
        }
        let compile = |unit| self.compile(unit, &["-c".to_owned()]);
        let objects: Vec<Made> =
            units.par_iter().map(compile).collect::<Vec<_>>().into_iter().try_collect()?;
        let paths = objects.iter().map(|object| object.path.clone()).collect_vec();
        let path = self.toolchain.link_with(&paths, &[self.flags(None), linking].concat())?;
        Ok(Made { path, inputs: objects.into_iter().flat_map(|object| object.inputs).unique().collect() })
    }

    /// `ending` says whether to stop at the object, or what to link it with.
    fn compile(&self, unit: &Unit, ending: &[String]) -> Result<Made, Error> {
        let (source, flags) = (self.path_of(unit)?, self.flags(Some(unit.language)));
        let from = |source: &Path| self.command().arg(source).args(&flags);
        let whole = from(&source).args(ending);
        self.toolchain.tracked(&whole, &flags, |output, list| {
            if self.recipe.purpose != Purpose::Language {
                return write(tracking(whole.clone(), list), output);
            }
            let (family, headers) = (self.toolchain.compiler.family, self.headers);
            let steps = Steps { from: &from, ending, language: unit.language, family, headers };
            steps.run(&source, output, list)
        })
    }

    fn command(&self) -> Command {
        self.toolchain.compiler.command().deadline(self.toolchain.deadline)
    }

    fn path_of(&self, unit: &Unit) -> Result<PathBuf, Error> {
        let path = unit.source.path();
        if !unit.on_disk {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            return Ok(self.toolchain.cache.folder(&[(&name, unit.source.text())])?.join(&*name));
        }
        let looks_like_option = path.to_string_lossy().starts_with(['-', '@']);
        Ok(if looks_like_option { Path::new(".").join(path) } else { path.to_owned() })
    }

    /// For a source in `language`, or for the linker.
    fn flags(&self, language: Option<Language>) -> Vec<String> {
        let Recipe { sources, purpose, operations } = self.recipe;
        let mut flags = Vec::new();
        if self.allowances.hooks && language == Some(Language::C) {
            flags.push("-Wno-implicit-function-declaration".to_owned());
        }
        let first = [
            (purpose == Purpose::Language).then_some(instrument::PRELUDE),
            self.allowances.integers.then_some(headers::INTEGERS),
        ];
        for header in first.into_iter().flatten() {
            flags.extend(["-include".to_owned(), self.headers.join(header).display().to_string()]);
        }
        flags.extend(self.toolchain.flags_around(&sources.cflags));
        // In a program of both languages, each takes its own standard.
        let is_mixed = !sources.units.iter().map(|unit| unit.language).all_equal();
        let is_foreign = |flag: &str| flag.contains("++") != (language == Some(Language::Cpp));
        flags.retain(|flag| !(is_mixed && flag.starts_with("-std=") && is_foreign(flag)));
        flags.extend(sources.include_dirs.iter().map(|directory| format!("-I{}", directory.display())));
        flags.extend(operations.iter().flat_map(|operations| &operations.flags).cloned());
        flags.push(format!("-idirafter{}", self.headers.display()));
        flags.extend(["-D__LITMUS__", "-g", "-pthread"].map(str::to_owned));
        if self.toolchain.compiler.family == Family::Clang {
            flags.push("-Qunused-arguments".to_owned());
            // Its DWARF 5 has relocations that crash the RISC-V linker of binutils 2.40.
            flags.extend((self.toolchain.arch.isa() == Isa::Riscv64).then(|| "-gdwarf-4".to_owned()));
        }
        if purpose == Purpose::Language {
            flags.extend(instrument::preparation(self.allowances.optimised));
        }
        flags
    }

    /// The C library alone stays outside. libatomic's code is no part of C, so it does too for that purpose.
    fn linking(&self, hooks: Option<PathBuf>) -> Vec<String> {
        let Recipe { sources, purpose, .. } = self.recipe;
        let libatomic = if purpose == Purpose::Language { "-latomic" } else { "-l:libatomic.a" };
        let libraries = [
            (purpose == Purpose::Machine(Link::Static)).then_some("-static"),
            Some("-static-libgcc"),
            Some("-Wl,--gc-sections,--as-needed"),
            sources.has_cpp().then_some("-l:libstdc++.a"),
            (!self.allowances.without_libatomic).then_some(libatomic),
            Some("-lm"),
        ];
        let hooks = hooks.map(|object| object.to_string_lossy().into_owned());
        hooks.into_iter().chain(libraries.into_iter().flatten().map(str::to_owned)).collect()
    }
}
