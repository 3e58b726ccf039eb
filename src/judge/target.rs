//! What a complete engine judges a test as, and the one way from there to an exploration.

use std::fmt;

use itertools::Itertools;

use crate::base::arch::{Arch, MemoryModel};
use crate::engines::checked;
use crate::engines::explore::{Exploration, Options, Outcome};
use crate::program::Program;
use crate::program::findings::Engine;
use crate::translate::mapping;
use crate::translate::toolchain::Toolchain;

#[derive(Clone, Debug)]
pub(crate) enum Target {
    C11,
    /// The standard mapping.
    Isa(Arch),
    Compiled(Toolchain),
}

impl Target {
    /// The standard mappings of these architectures, each once.
    pub(crate) fn mappings(arches: &[Arch]) -> Vec<Target> {
        let flavours = arches.iter().flat_map(|&arch| match arch {
            Arch::Aarch64Outline => vec![Arch::Aarch64, Arch::Aarch64Lse],
            arch => vec![arch],
        });
        flavours.unique().map(Target::Isa).collect()
    }

    pub(crate) fn engine(&self) -> Engine {
        match self {
            Target::C11 => Engine::C11,
            Target::Isa(_) => Engine::Isa,
            Target::Compiled(_) => Engine::Compiled,
        }
    }

    pub(crate) fn arch(&self) -> Option<Arch> {
        match self {
            Target::C11 => None,
            Target::Isa(arch) => Some(*arch),
            Target::Compiled(toolchain) => Some(toolchain.arch),
        }
    }

    pub(crate) fn model(&self, options: &Options) -> MemoryModel {
        self.arch().map_or(options.c_model.model(), |arch| arch.model())
    }

    /// What an expanded test becomes without a compiler: programs of which any one may run.
    pub(crate) fn lower(&self, c11: Program) -> Vec<Program> {
        match self.arch() {
            Some(arch) => mapping::standard(&c11, arch),
            None => vec![c11],
        }
    }

    /// Explores one of the programs from [`Target::lower`]. The outcomes come apart, one at a time.
    pub(crate) fn explore(
        &self,
        program: &Program,
        options: &Options,
    ) -> (Exploration, impl Iterator<Item = Outcome> + use<>) {
        checked::streamed(program, self.model(options), options)
    }

    /// One of those programs, as an explanation takes it.
    pub(crate) fn code<'p>(&self, program: &'p Program) -> Code<'p> {
        self.arch().map_or(Code::C11, |arch| Code::Standard(arch, program))
    }
}

/// What kind of code a program is.
#[derive(Clone, Copy)]
pub(crate) enum Code<'a> {
    /// The expanded test, under the C model of the options.
    C11,
    /// The expanded test, under sequential consistency.
    Interleaved,
    /// One of its standard mappings.
    Standard(Arch, &'a Program),
    /// The instructions of one execution of what a compiler made of it. They are not for running.
    Compiled(Arch, &'a Program),
    /// The instructions of a herd file, which stand in the place of an expanded test.
    Written(Arch),
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.arch().map_or("RC11".to_owned(), |arch| arch.to_string()).fmt(f)
    }
}
