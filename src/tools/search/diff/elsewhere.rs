//! Backends that one target cannot tell apart may differ in C11, or under another mapping that the same
//! instruction set allows. A clean answer says so.

use std::fmt;

use itertools::Itertools;
use serde::Serialize;

use super::report::names;
use super::{Comparison, Settings, diff};
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::base::exit::Exit;
use crate::program::Operation;
use crate::program::findings::Engine;
use crate::read::backend::Backend;
use crate::tools::search::{Judge, Target};

/// The most operations in a program there. One more would take several times as long as the answer itself.
const SIZE: usize = 5;

/// What the same two backends give on another target.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Elsewhere {
    pub engine: Engine,
    /// None under `c11`.
    pub arch: Option<Arch>,
    pub differs: bool,
    /// Those to blame, if it does.
    pub operations: Vec<Operation>,
    pub complete: bool,
}

impl Elsewhere {
    fn of(comparison: &Comparison) -> Elsewhere {
        let blamed =
            comparison.causes.iter().flat_map(|cause| cause.operations.iter().chain(&cause.likewise));
        Elsewhere {
            engine: comparison.engine,
            arch: comparison.arch,
            differs: !comparison.causes.is_empty(),
            operations: blamed.copied().unique().collect(),
            complete: comparison.inconclusive.is_empty(),
        }
    }
}

impl fmt::Display for Elsewhere {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (place, flags) = match self.arch {
            Some(arch) => (format!("on {arch}"), format!("--engine isa --arch {arch}")),
            None => ("in C11".to_owned(), "--engine c11".to_owned()),
        };
        match (self.differs, self.complete, &self.operations[..]) {
            (true, _, []) => write!(f, "They differ {place}: {flags} shows how."),
            (true, _, blamed) => write!(f, "They differ {place}, in {}: {flags} shows how.", names(blamed)),
            // The model is stronger than the standard, so only a difference carries over.
            (false, true, _) if self.arch.is_none() => {
                f.write_str("Nor do the small programs differ in RC11.")
            }
            (false, true, _) => write!(f, "Nor do the small programs differ {place}."),
            (false, false, _) => write!(f, "The search {place} is not complete: {flags} tells why."),
        }
    }
}

/// The other targets of one pair of backends, each compared once.
pub(crate) struct Neighbours<'a> {
    backends: &'a [Backend; 2],
    seen: Vec<Elsewhere>,
}

impl<'a> Neighbours<'a> {
    pub(crate) fn new(backends: &'a [Backend; 2]) -> Neighbours<'a> {
        Neighbours { backends, seen: Vec::new() }
    }

    /// Fills in [`Comparison::elsewhere`], if it found nothing on an architecture.
    pub(crate) fn look(
        &mut self,
        comparison: &mut Comparison,
        settings: &Settings,
        progress: &(dyn Fn(u64, u64) + Sync),
    ) -> Result<(), Error> {
        self.seen.push(Elsewhere::of(comparison));
        let has_ops = self.backends.iter().all(|backend| !backend.wraps_header);
        let is_open = comparison.exit() == Exit::Success && has_ops && !comparison.redefined.is_empty();
        let Some(own) = comparison.arch.filter(|_| is_open) else { return Ok(()) };
        let sisters = Arch::ALL.iter().copied().filter(|arch| arch.isa() == own.isa()).collect_vec();
        let settings =
            Settings { size: settings.size.min(SIZE), random: 0, compiles_too: true, ..settings.clone() };
        for target in [Target::C11].into_iter().chain(Target::mappings(&sisters)) {
            let key = (target.engine(), target.arch());
            if key == (comparison.engine, comparison.arch) {
                continue;
            }
            if !self.seen.iter().any(|seen| (seen.engine, seen.arch) == key) {
                let [old, new] =
                    self.backends.clone().map(|backend| Judge { backend, target: target.clone() });
                self.seen.push(Elsewhere::of(&diff(&old, &new, &settings, progress)?));
            }
            comparison
                .elsewhere
                .extend(self.seen.iter().find(|seen| (seen.engine, seen.arch) == key).cloned());
        }
        Ok(())
    }
}
