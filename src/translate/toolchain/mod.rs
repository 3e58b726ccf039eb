//! C compilers, the tools beside them, and the cache of their builds.

mod build;
mod cache;
mod compiler;
mod error;
mod program;
mod promises;
mod search;
mod target;
#[cfg(test)]
mod tests;
mod tracked;

use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use itertools::Itertools;

pub(crate) use build::{Build, Link, Mnemonics};
pub(crate) use cache::Cache;
pub(crate) use compiler::{Compiler, Family, tool};
pub(crate) use error::Error;
pub(crate) use program::{Built, Operations, Purpose, Recipe, litmus_header};
pub(crate) use promises::Promise;
pub(crate) use search::{binutils_package, emulator, gcc_package, is_host, llvm_objdumps, objdump};
pub(crate) use tracked::is_installed;

use crate::base::arch::Arch;
use crate::base::shell::quote;
use crate::program::findings;

/// A compiler with the flags for one architecture.
#[derive(Clone, Debug)]
pub(crate) struct Toolchain {
    pub arch: Arch,
    pub compiler: Arc<Compiler>,
    /// The user's flags, after `-O2` unless they name a level.
    pub cflags: Vec<String>,
    /// The user's flags name no level.
    pub has_default_level: bool,
    pub cache: Cache,
    /// No build runs past this.
    pub deadline: Option<Instant>,
}

impl Toolchain {
    /// `cc` is as for [`Compiler::named`]. Without it, the first compiler found is taken.
    pub(crate) fn new(arch: Arch, cc: Option<&str>, cflags: &[String]) -> Result<Toolchain, Error> {
        let compiler = match cc {
            Some(cc) => Compiler::named(cc, arch.isa())?,
            None => Compiler::first(arch.isa())?,
        };
        Toolchain::with_compiler(arch, compiler, cflags)
    }

    /// Each compiler with each set of flags, for each architecture. A set of flags is split as a shell
    /// would. A gcc is left out where it is for another machine, so long as another compiler serves.
    pub(crate) fn matrix(arches: &[Arch], cc: &[String], cflags: &[String]) -> Result<Vec<Toolchain>, Error> {
        let split =
            |flags: &String| shlex::split(flags).ok_or_else(|| Error::Quoting { flags: flags.clone() });
        let mut sets: Vec<Vec<String>> = cflags.iter().map(split).try_collect()?;
        sets.resize(sets.len().max(1), Vec::new());
        let mut matrix = Vec::new();
        for &arch in arches {
            for (compiler, flags) in Compiler::chosen(cc, arch.isa())?.into_iter().cartesian_product(&sets) {
                matrix.push(Toolchain::with_compiler(arch, compiler, flags)?);
            }
        }
        Ok(matrix)
    }

    pub(crate) fn with_compiler(
        arch: Arch,
        compiler: Arc<Compiler>,
        cflags: &[String],
    ) -> Result<Toolchain, Error> {
        if let Some(path) = build::values(cflags, "-I").map(Path::new).find(|path| !path.is_dir()) {
            return Err(Error::NoDirectory { path: path.to_owned() });
        }
        target::check_flags(cflags)?;
        let has_default_level = !cflags.iter().any(|flag| is_level(flag));
        let level = has_default_level.then(|| "-O2".to_owned());
        let cflags = level.into_iter().chain(cflags.iter().cloned()).collect();
        Ok(Toolchain { arch, compiler, cflags, has_default_level, cache: Cache::open()?, deadline: None })
    }

    /// As reports name it: `gcc 12.2.0 -O2`.
    pub(crate) fn label(&self) -> String {
        format!("{} {}", self.compiler, self.cflags.iter().map(|flag| readable(flag)).join(" "))
    }

    /// As results record it. Given as `--cc` and `--cflags`, it makes this toolchain again.
    pub(crate) fn describe(&self) -> findings::Compiler {
        let (cc, version) = (self.compiler.name.clone(), self.compiler.to_string());
        findings::Compiler { label: self.label(), cc, version, flags: self.cflags.clone() }
    }

    /// What the architecture's name asks for, then the user's flags, which therefore win.
    pub(crate) fn flags(&self) -> Vec<String> {
        self.flags_around(&[])
    }

    /// For a program whose own flags may name a level, which then replaces the default one.
    pub(crate) fn at_level_of(&self, flags: &[String]) -> Toolchain {
        let mut toolchain = self.clone();
        if let Some(level) = flags.iter().rfind(|flag| is_level(flag)).filter(|_| self.has_default_level) {
            toolchain.cflags[0].clone_from(level);
        }
        toolchain
    }

    /// With a program's own flags before the user's.
    fn flags_around(&self, own: &[String]) -> Vec<String> {
        let asked: &[&str] = match self.arch {
            // No flag of gcc or clang keeps AMOs out of code that has LR and SC.
            Arch::X86_64 | Arch::Riscv64 | Arch::Riscv64Llsc => &[],
            Arch::Riscv64Ztso => &["-march=rv64gc_ztso"],
            Arch::Aarch64 => &["-mno-outline-atomics"],
            Arch::Aarch64Lse => &["-march=armv8-a+lse"],
            Arch::Aarch64Rcpc => &["-march=armv8.2-a+rcpc"],
            Arch::Aarch64Outline => &["-moutline-atomics"],
        };
        asked.iter().map(|&flag| flag.to_owned()).chain(own.iter().chain(&self.cflags).cloned()).collect()
    }
}

fn is_level(flag: &str) -> bool {
    flag.starts_with("-O")
}

/// Quotes a flag only where a reader could not tell its end.
fn readable(flag: &str) -> String {
    if flag.contains(char::is_whitespace) { quote(flag) } else { flag.to_owned() }
}
