//! A backend under one of the complete engines, as the searches see it.

use std::fmt;

use rayon::prelude::*;

use crate::base::arch::MemoryModel;
use crate::base::error::Error;
use crate::engines::checked;
use crate::engines::compiled::{self, Compiled};
use crate::engines::explore::Options;
use crate::engines::unfold;
use crate::judge::explain::traced::compiled::{Terms, finding};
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

/// What a test becomes under a judge.
#[derive(Clone)]
pub(super) enum Lowered {
    /// Any one of them may run.
    Programs(Vec<Program>),
    Compiled(Box<Compiled>),
}

/// None if the backend lacks an operation of the test, or the build was interrupted.
pub(super) type Built = Option<Lowered>;

impl Judge {
    /// Whether an operation is the same code wherever it stands. A compiler optimises across them.
    pub(super) fn is_compositional(&self) -> bool {
        !matches!(self.target, Target::Compiled(_))
    }

    pub(super) fn build(&self, tests: &[&Test]) -> Result<Vec<Built>, Error> {
        if let Target::Compiled(toolchain) = &self.target {
            let lowered = |built: Result<Compiled, compiled::Error>| match built {
                Ok(built) => Ok(Some(Lowered::Compiled(Box::new(built)))),
                Err(error) if error.is_skip() || error.is_interrupted() => Ok(None),
                Err(error) => Err(error.into()),
            };
            return compiled::build(tests, &self.backend, toolchain).into_iter().map(lowered).collect();
        }
        let build = |test: &&Test| match expand(test, &self.backend) {
            Ok(program) => Ok(Some(Lowered::Programs(self.target.lower(program)))),
            Err(ExpandError::Lacks { .. }) => Ok(None),
            Err(error) => Err(error.into()),
        };
        tests.par_iter().map(build).collect()
    }

    /// Why the test fails, in a few lines. None if it does not.
    pub(super) fn explain(&self, test: &Test, options: &Options) -> Result<Option<String>, Error> {
        let (title, source, c11) = (&test.name, test.source.text(), expand(test, &self.backend).ok());
        let told = |headline: &str, short: &str| format!("{headline}\n{}", short.trim_end());
        match (self.build(&[test])?.pop().flatten(), c11.as_ref()) {
            (Some(Lowered::Compiled(built)), c11) => {
                let (failures, terms) = (
                    built.search(built.model(), options).report.failures,
                    Terms { built: &built, source, c11 },
                );
                let found = failures
                    .iter()
                    .find_map(|it| finding(it, &terms, title, options, Some(Detail::Short)).ok());
                return Ok(found.and_then(|found| Some(told(&found.message, &found.explanation?.short))));
            }
            (Some(Lowered::Programs(programs)), Some(c11)) => {
                for program in &programs {
                    let (exploration, _) = self.target.explore(program, options);
                    let Some(witness) = exploration.failures.first() else { continue };
                    let code = self.target.code(program);
                    let case = explain::Case { title, source, c11, code, options: *options };
                    let short = explain::explain(&case, witness, Detail::Short)?.short;
                    return Ok(Some(told(&explain::headline(program, witness), &short)));
                }
            }
            _ => {}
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
    pub(super) fn of(target: &Target, lowered: &Lowered, options: &Options) -> Behaviour {
        Behaviour::under(target.model(options), lowered, options)
    }

    /// What it does if its threads take turns.
    pub(super) fn interleaved(lowered: &Lowered, options: &Options) -> Behaviour {
        Behaviour::under(MemoryModel::Sc, lowered, options)
    }

    fn under(model: MemoryModel, lowered: &Lowered, options: &Options) -> Behaviour {
        match lowered {
            Lowered::Programs(programs) => Behaviour::of_programs(model, programs, options),
            Lowered::Compiled(built) => Behaviour::of_machine_code(model, built, options),
        }
    }

    fn of_machine_code(model: MemoryModel, built: &Compiled, options: &Options) -> Behaviour {
        let found = built.search(model, options);
        let mishaps = found.report.failures.iter().filter_map(|trace| match &trace.failure {
            unfold::Failure::Forbidden { .. } => None,
            unfold::Failure::Crash { crash, .. } => Some(Mishap::Fault(crash.fault())),
            unfold::Failure::Race { .. } => Some(Mishap::Race),
            unfold::Failure::Hang { .. } => Some(Mishap::Hang),
        });
        let cut_list = found.report.outcomes_cut.then_some(Shortfall::List);
        Behaviour {
            mishaps: mishaps.collect(),
            cut_short: found.is_cut_short().then_some(Shortfall::Search).or(cut_list),
            outcomes: found.report.outcomes.into_iter().map(|outcome| outcome.values).collect(),
        }
    }

    fn of_programs(model: MemoryModel, programs: &[Program], options: &Options) -> Behaviour {
        let mut all = Behaviour::default();
        for program in programs {
            let (exploration, outcomes) = checked::streamed(program, model, options);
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
