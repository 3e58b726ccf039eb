//! What a complete engine judges a test as, and the one way from there to an exploration.

use std::fmt;

use itertools::{Either, Itertools};

use crate::base::arch::{Arch, Isa, MemoryModel};
use crate::engines::explore::{Exploration, Options, Outcome};
use crate::engines::{checked, compiled};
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
        self.arch().map_or(options.c_model.model(), |arch| arch.isa().model())
    }

    /// What an expanded test becomes without a compiler: programs of which any one may run.
    pub(crate) fn lower(&self, c11: Program) -> Vec<Program> {
        match self.arch() {
            Some(arch) => mapping::standard(&c11, arch),
            None => vec![c11],
        }
    }

    /// Explores one of its programs. The outcomes come apart, one at a time.
    pub(crate) fn explore(
        &self,
        program: &Program,
        options: &Options,
    ) -> (Exploration, impl Iterator<Item = Outcome> + use<>) {
        self.explore_under(self.model(options), program, options)
    }

    /// The same, under another model than its own.
    pub(crate) fn explore_under(
        &self,
        model: MemoryModel,
        program: &Program,
        options: &Options,
    ) -> (Exploration, impl Iterator<Item = Outcome> + use<>) {
        self.code(program).explore(program, model, options)
    }

    /// One of its programs, as an explanation takes it.
    pub(crate) fn code<'p>(&self, program: &'p Program) -> Code<'p> {
        match self {
            Target::C11 => Code::C11,
            Target::Isa(arch) => Code::Standard(*arch, program),
            Target::Compiled(toolchain) => Code::Compiled(toolchain.arch.isa(), program),
        }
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
    /// What a compiler made of it.
    Compiled(Isa, &'a Program),
}

impl Code<'_> {
    /// Explores a program of this kind: its own, or an edited copy.
    pub(crate) fn explore(
        self,
        program: &Program,
        model: MemoryModel,
        options: &Options,
    ) -> (Exploration, impl Iterator<Item = Outcome> + use<>) {
        if let Code::Compiled(..) = self {
            let mut found = compiled::explore(program, model, options);
            let outcomes = std::mem::take(&mut found.outcomes);
            return (found, Either::Left(outcomes.into_iter()));
        }
        let (found, outcomes) = checked::streamed(program, model, options);
        (found, Either::Right(outcomes))
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.arch().map_or("RC11".to_owned(), |arch| arch.to_string()).fmt(f)
    }
}
