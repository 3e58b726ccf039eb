//! A backend under one of the complete engines, as the searches see it.

use std::fmt;

use rayon::prelude::*;

use crate::base::arch::MemoryModel;
use crate::base::error::Error;
use crate::engines::compiled::{self, Compiled};
use crate::engines::explore::Options;
use crate::judge::explain::{self, Detail};
use crate::judge::target::Target;
use crate::program::execution::Failure;
use crate::program::{Fault, Program};
use crate::read::backend::Backend;
use crate::read::lang::Test;
use crate::translate::expand::{ExpandError, expand};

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
                Ok(built) => Ok(Some(built.into_programs())),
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
            let (exploration, _) = self.target.explore(&program, options);
            let Some(witness) = exploration.failures.first() else { continue };
            let c11 = expand(test, &self.backend).ok();
            let code = self.target.code(&program);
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
    pub cut_short: Option<Shortfall>,
}

/// Why a program may have outcomes that are not among those found.
#[derive(Clone, Copy, Debug)]
pub(super) enum Shortfall {
    Search,
    List,
}

impl Behaviour {
    pub(super) fn of(target: &Target, programs: &[Program], options: &Options) -> Behaviour {
        Behaviour::under(target.model(options), target, programs, options)
    }

    /// What they do if their threads take turns.
    pub(super) fn interleaved(target: &Target, programs: &[Program], options: &Options) -> Behaviour {
        Behaviour::under(MemoryModel::Sc, target, programs, options)
    }

    fn under(model: MemoryModel, target: &Target, programs: &[Program], options: &Options) -> Behaviour {
        let mut all = Behaviour::default();
        for program in programs {
            let (exploration, outcomes) = target.explore_under(model, program, options);
            all.outcomes.extend(outcomes.map(|outcome| outcome.values));
            all.mishaps.extend(exploration.failures.iter().filter_map(|witness| match witness.failure {
                Failure::Forbidden { .. } => None,
                Failure::Fault { fault, .. } => Some(Mishap::Fault(fault)),
                Failure::Race { .. } => Some(Mishap::Race),
                Failure::Hang { .. } => Some(Mishap::Hang),
            }));
            let cut_list = exploration.outcomes_cut.then_some(Shortfall::List);
            all.cut_short = all.cut_short.or(exploration.cut_short.map(|_| Shortfall::Search)).or(cut_list);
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
