//! A backend under one of the complete engines, as the searches see it.

use std::fmt;

use rayon::prelude::*;

use crate::base::arch::{Arch, MemoryModel};
use crate::base::error::Error;
use crate::engines::compiled::{self, Compiled};
use crate::engines::execution::Failure;
use crate::engines::explore::{Limit, Options, explore};
use crate::judge::explain::{self, Code, Detail};
use crate::program::{Fault, Program};
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::translate::expand::{ExpandError, expand};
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
    pub(super) fn mappings(arches: &[Arch]) -> Vec<Target> {
        let flavours = arches.iter().flat_map(|&arch| match arch {
            Arch::Aarch64Outline => vec![Arch::Aarch64, Arch::Aarch64Lse],
            arch => vec![arch],
        });
        itertools::Itertools::unique(flavours).map(Target::Isa).collect()
    }

    pub(super) fn arch(&self) -> Option<Arch> {
        match self {
            Target::C11 => None,
            Target::Isa(arch) => Some(*arch),
            Target::Compiled(toolchain) => Some(toolchain.arch),
        }
    }

    pub(super) fn model(&self) -> MemoryModel {
        self.arch().map_or(MemoryModel::Rc11, |arch| arch.isa().model())
    }

    /// What an expanded test becomes without a compiler.
    pub(super) fn lower(&self, c11: Program) -> Vec<Program> {
        match self.arch() {
            Some(arch) => mapping::standard(&c11, arch),
            None => vec![c11],
        }
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.arch().map_or("C11".to_owned(), |arch| arch.to_string()).fmt(f)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Judge {
    pub backend: Backend,
    pub target: Target,
}

impl fmt::Display for Judge {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&crate::base::text::one_line(&self.backend.name))?;
        match &self.target {
            Target::Compiled(toolchain) => write!(f, " ({})", toolchain.label()),
            _ => Ok(()),
        }
    }
}

/// The programs of which any may run, or none if the backend lacks an operation of the test
/// or the build was interrupted.
pub(super) type Built = Option<Vec<Program>>;

impl Judge {
    /// Whether an operation is the same code wherever it stands. A compiler optimises across them.
    pub(super) fn is_compositional(&self) -> bool {
        !matches!(self.target, Target::Compiled(_))
    }

    pub(super) fn build(&self, tests: &[&Test]) -> Result<Vec<Built>, Error> {
        if let Target::Compiled(toolchain) = &self.target {
            let programs = |built: Result<Compiled, compiled::Error>| match built {
                Ok(built) => Ok(Some(built.variants.into_iter().map(|variant| variant.program).collect())),
                Err(error) if error.is_skip() || error.is_interrupted() => Ok(None),
                Err(error) => Err(error.into()),
            };
            return compiled::build(tests, &self.backend, toolchain).into_iter().map(programs).collect();
        }
        let build = |test: &&Test| match expand(test, &self.backend) {
            Ok(program) => Ok(Some(self.target.lower(program))),
            Err(ExpandError::Lacks { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        };
        tests.par_iter().map(build).collect()
    }

    pub(super) fn build_one(&self, test: &Test) -> Result<Vec<Program>, Error> {
        Ok(self.build(&[test])?.pop().flatten().unwrap_or_default())
    }

    /// Why the test fails, in a few lines. None if it does not.
    pub(super) fn explain(&self, test: &Test, options: &Options) -> Result<Option<String>, Error> {
        for program in self.build_one(test)? {
            let exploration = explore(&program, self.target.model(), options);
            let Some(witness) = exploration.failures.first() else { continue };
            let c11 = expand(test, &self.backend).ok();
            let code = match &self.target {
                Target::C11 => Code::C11,
                Target::Isa(arch) => Code::Standard(*arch, &program),
                Target::Compiled(toolchain) => Code::Compiled(toolchain.arch.isa(), &program),
            };
            let (title, source) = (&test.name, test.source.text());
            let case = explain::Case {
                title,
                source,
                c11: c11.as_ref().unwrap_or(&program),
                code,
                options: *options,
            };
            let short = explain::explain(&case, witness, Detail::Short)?.short;
            return Ok(Some(format!("{}\n{}", explain::headline(&program, witness), short.trim_end())));
        }
        Ok(None)
    }
}

/// A failure other than a forbidden outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Mishap {
    Race,
    Hang,
    Fault(Fault),
}

/// All that some programs can do.
#[derive(Clone, Debug, Default)]
pub(super) struct Behaviour {
    /// Sorted.
    pub outcomes: Vec<Vec<u64>>,
    pub mishaps: Vec<Mishap>,
    pub cut_short: Option<Limit>,
}

impl Behaviour {
    pub(super) fn of(programs: &[Program], model: MemoryModel, options: &Options) -> Behaviour {
        let mut all = Behaviour::default();
        for program in programs {
            let exploration = explore(program, model, options);
            all.outcomes.extend(exploration.outcomes.into_iter().map(|outcome| outcome.values));
            all.mishaps.extend(exploration.failures.iter().filter_map(|witness| match witness.failure {
                Failure::Forbidden { .. } => None,
                // Memory that the lifter of compiled code could not place, as in `compiled::explore`.
                Failure::Fault { thread, pc, fault: Fault::BadAddress } => {
                    all.cut_short = Some(Limit::Unsupported { thread, pc });
                    None
                }
                Failure::Fault { fault, .. } => Some(Mishap::Fault(fault)),
                Failure::Race { .. } => Some(Mishap::Race),
                Failure::Hang { .. } => Some(Mishap::Hang),
            }));
            all.cut_short = all.cut_short.or(exploration.cut_short);
        }
        all.outcomes.sort_unstable();
        all.outcomes.dedup();
        all
    }

    pub(super) fn allows(&self, outcome: &Vec<u64>) -> bool {
        self.outcomes.binary_search(outcome).is_ok()
    }

    /// Whether some outcome has these values at these indices.
    pub(super) fn reaches(&self, parts: &[(usize, u64)]) -> bool {
        self.outcomes.iter().any(|outcome| parts.iter().all(|&(index, value)| outcome[index] == value))
    }
}

/// Why the user wants the search to end, if so.
pub(super) fn stop_requested(options: &Options) -> Option<Limit> {
    if crate::base::interrupt::requested() {
        return Some(Limit::Interrupted);
    }
    options.deadline.filter(|&deadline| std::time::Instant::now() >= deadline).map(|_| Limit::Timeout)
}
