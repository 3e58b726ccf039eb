//! What is repaired, and the builds by which it is judged.

use std::path::PathBuf;

use itertools::Itertools;

use super::Request;
use super::failure::Outcome;
use super::mirror::View;
use crate::base::arch::Arch;
use crate::base::error::Error;
use crate::program::Operation;
use crate::program::findings::Engine;
use crate::read::backend::Backend;
use crate::translate::toolchain::{self, Toolchain};

/// One engine's look at one compiler's build.
#[derive(Clone)]
pub(super) struct Target {
    pub engine: Engine,
    pub toolchain: Toolchain,
    /// The architectures that come to this same build.
    pub arches: Vec<Arch>,
    /// Those of the subject's cases that apply to it.
    pub cases: Vec<usize>,
    /// Each of C's fences is built as the weakest instructions that do what C promises of it.
    pub has_weakest_fences: bool,
}

impl Target {
    /// With every case left out. Those that show most come first: C's model, which does not vary much, once.
    pub(super) fn all(request: &Request, engines: &[Engine], backend: Option<&Backend>) -> Vec<Target> {
        let mut targets: Vec<Target> = Vec::new();
        for (&engine, toolchain) in engines.iter().cartesian_product(&request.toolchains) {
            let build = |it: &Toolchain| {
                (
                    it.arch.model(),
                    it.compiler.name.clone(),
                    it.flags(),
                    backend.map(|backend| backend.c(it.arch)),
                )
            };
            match targets
                .iter_mut()
                .find(|it| it.engine == engine && build(&it.toolchain) == build(toolchain))
            {
                Some(same) => same.arches.push(toolchain.arch),
                None => targets.push(Target {
                    engine,
                    toolchain: toolchain.clone(),
                    arches: vec![toolchain.arch],
                    cases: Vec::new(),
                    has_weakest_fences: false,
                }),
            }
        }
        let first = targets.iter().position(|it| it.engine == Engine::C11);
        let rank = |(at, target): &(usize, Target)| (Some(*at) != first, target.engine == Engine::C11);
        targets.into_iter().enumerate().sorted_by_key(rank).map(|(_, target)| target).collect()
    }

    pub(super) fn label(&self) -> String {
        format!("{} on {}, {}", self.engine, self.toolchain.arch, self.compiler())
    }

    pub(super) fn compiler(&self) -> String {
        self.toolchain.label()
            + if self.has_weakest_fences { " and the weakest fences that C allows" } else { "" }
    }
}

/// A program is one case, and a header has one for each test.
pub(super) trait Subject: Sync {
    fn name(&self) -> &str;
    fn targets(&self) -> &[Target];
    /// Every file that any target's compiler reads.
    fn inputs(&self) -> &[PathBuf];
    /// The backend whose operations it calls.
    fn backend(&self) -> Option<&Backend>;
    fn has_cpp(&self) -> bool;
    /// The test that a case is, with the operations that it calls. A program has none.
    fn test(&self, case: usize) -> Option<(&str, &[Operation])>;
    /// Builds the cases, and searches each.
    fn run(&self, view: &View, target: &Target, cases: &[usize]) -> Result<Vec<Outcome>, Error>;
    /// How a case that fails does so, in a line.
    fn headline(&self, view: &View, target: &Target) -> Result<Option<String>, Error>;
}

/// A compiler's refusal is a change's fault, if there is one.
pub(super) fn unbuilt(view: &View, error: toolchain::Error) -> Result<Outcome, Error> {
    let is_refusal = matches!(error, toolchain::Error::Program(_)) || error.rejection().is_some();
    match error {
        _ if error.is_interrupted() => Ok(Outcome::Unknown(error.to_string())),
        _ if is_refusal && view.is_changed() => Ok(Outcome::Unbuilt(error.to_string())),
        _ => Err(error.into()),
    }
}
