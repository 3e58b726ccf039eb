//! The nearest change that removes a failure, checked by exploring the changed program.
//!
//! A full fence goes into each reordered pair, and into those of any failure that is left. Each is
//! then dropped, or made as weak as it can be. That is local and quick: the search for the cheapest
//! repair of a whole test or backend is `search`'s.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::chain::{Chain, Link};
use super::edit::{Edit, Site, apply, apply_to_machine};
use super::ladder::{self, Gap, edits};
use super::story::Story;
use super::{Case, Code, Detail};
use crate::base::arch::MemoryModel;
use crate::engines::{checked, explore, reference};
use crate::program::Program;
use crate::program::execution::{Failure, Witness};
use crate::translate::mapping;

/// How many failing executions are fenced off, one after another, before giving up.
pub(super) const ROUNDS: usize = 12;
pub(super) const SHORT_BUDGET: Duration = Duration::from_secs(3);

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Remedy {
    /// With these changes a complete search finds no failure.
    Checked { changes: Vec<String>, fragile: bool },
    /// They forbid this execution, but a limit ended the search for others.
    Unchecked { changes: Vec<String> },
    /// The test fails even if nothing is ever reordered.
    Interleaving,
    /// The source has no failing interleaving, but the compiler's code has.
    Compiler,
    /// The compiled code has a failing interleaving, and a wrapped header leaves no source to compare.
    Header,
    /// Fences between the accesses involved do not remove every failure.
    NotFound,
}

enum Trial {
    Passes,
    /// With the gaps of the execution that still fails.
    Fails(Vec<Gap<Site>>),
    CutShort,
}

struct Search<'a> {
    case: &'a Case<'a>,
    options: explore::Options,
    /// A change to an architecture's code must satisfy C11 as well.
    in_c11_too: bool,
}

/// Under RC11 it also marks as kept the links of `chain` that needed no change.
pub(super) fn nearest(case: &Case, story: &Story, chain: &mut Chain, detail: Detail) -> Remedy {
    let options = limited(&case.options, SHORT_BUDGET, detail);
    let interleaved = || checked::streamed(case.program(), MemoryModel::Sc, &options).0;
    if chain.links.is_empty() || !interleaved().failures.is_empty() {
        return without_reordering(case, &options);
    }
    let is_standard = matches!(case.code, Code::Standard(..));
    for in_c11_too in [true, false].into_iter().filter(|&both| is_standard || !both) {
        let search = Search { case, options, in_c11_too };
        let mut gaps = search.gaps(story, chain);
        match search.close(&mut gaps) {
            Trial::Fails(_) => {}
            Trial::CutShort => return Remedy::Unchecked { changes: search.describe(&gaps) },
            Trial::Passes => {
                ladder::weaken(&mut gaps, |edits| matches!(search.attempt(edits, false), Trial::Passes));
                if case.model().is_language() {
                    let is_for = |gap: &Gap<Site>, link: &Link| {
                        gap.edit().is_some() && gap.sites == sites(story, link)
                    };
                    ladder::acquit(chain, |link| gaps.iter().any(|gap| is_for(gap, link)));
                }
                return Remedy::Checked {
                    changes: search.describe(&gaps),
                    fragile: is_standard && !in_c11_too,
                };
            }
        }
    }
    Remedy::NotFound
}

/// The options for the searches behind one change. The short form's get `short` between them.
pub(super) fn limited(options: &explore::Options, short: Duration, detail: Detail) -> explore::Options {
    let budget = if detail == Detail::Short { short } else { Duration::from_secs(30) };
    let deadline = options.deadline.into_iter().chain([Instant::now() + budget]).min();
    explore::Options { deadline, first_failure: true, ..*options }
}

/// Tells whose fault it is that an execution fails with every access in its place.
pub(super) fn without_reordering(case: &Case, options: &explore::Options) -> Remedy {
    let is_compiled = matches!(case.code, Code::Compiled(..));
    let (source, _) = checked::streamed(case.c11, MemoryModel::Sc, options);
    match (source.failures.is_empty(), source.cut_short) {
        (false, _) => Remedy::Interleaving,
        (true, None) if is_compiled => Remedy::Compiler,
        (true, _) => Remedy::NotFound,
    }
}

/// The shortest interleaving that has a failure of the witness's kind.
pub(super) fn in_order(case: &Case, witness: &Witness, detail: Detail) -> Option<Witness> {
    let options = explore::Options { first_failure: false, ..limited(&case.options, SHORT_BUDGET, detail) };
    let (found, _) = checked::streamed(case.program(), MemoryModel::Sc, &options);
    found.failures.into_iter().find(|it| match (&it.failure, &witness.failure) {
        (Failure::Fault { fault, .. }, Failure::Fault { fault: wanted, .. }) => fault == wanted,
        (failure, wanted) => std::mem::discriminant(failure) == std::mem::discriminant(wanted),
    })
}

fn sites(story: &Story, link: &Link) -> (Site, Site) {
    (Site::of(story, link.from), Site::of(story, link.to))
}

impl Search<'_> {
    fn gaps(&self, story: &Story, chain: &Chain) -> Vec<Gap<Site>> {
        chain.loose().map(|link| self.gap(story, link)).collect()
    }

    fn gap(&self, story: &Story, link: &Link) -> Gap<Site> {
        // Not every instruction has a form with a stronger order.
        let is_written = matches!(self.case.code, Code::Written(_));
        let stronger = |site, order| Edit::strengthen(self.case.c11, site, order).filter(|_| !is_written);
        Gap::new(story, link, sites(story, link), stronger)
    }

    /// Adds gaps until the program passes.
    fn close(&self, gaps: &mut Vec<Gap<Site>>) -> Trial {
        for _ in 0..ROUNDS {
            let mut more = match self.attempt(&edits(gaps), true) {
                Trial::Fails(more) => more,
                other => return other,
            };
            more.retain(|new| gaps.iter().all(|gap| gap.sites != new.sites));
            if more.is_empty() {
                break;
            }
            gaps.extend(more);
        }
        Trial::Fails(Vec::new())
    }

    fn attempt(&self, edits: &[Edit], wants_gaps: bool) -> Trial {
        let changed = match self.case.code {
            Code::Written(arch) => apply_to_machine(self.case.c11, arch.isa(), edits),
            _ => apply(self.case.c11, edits),
        };
        let mut programs = match self.case.code {
            Code::Standard(arch, _) => mapping::standard(&changed, arch),
            _ => Vec::new(),
        };
        let mut models = vec![self.case.model(); programs.len().max(1)];
        if programs.is_empty() || self.in_c11_too {
            programs.push(changed);
            models.resize(programs.len(), self.options.c_model.model());
        }
        for (program, model) in programs.iter().zip(models) {
            let (found, _) = checked::streamed(program, model, &self.options);
            match found.failures.first() {
                Some(witness) if wants_gaps => return Trial::Fails(self.gaps_of(program, model, witness)),
                Some(_) => return Trial::Fails(Vec::new()),
                None if found.cut_short.is_some() => return Trial::CutShort,
                None => {}
            }
        }
        Trial::Passes
    }

    fn gaps_of(&self, program: &Program, model: MemoryModel, witness: &Witness) -> Vec<Gap<Site>> {
        let story = Story::new(program, witness);
        let chain =
            reference::replay(program, model, witness).map(|replay| Chain::find(&story, model, &replay));
        self.gaps(&story, &chain.unwrap_or_default())
    }

    fn describe(&self, gaps: &[Gap<Site>]) -> Vec<String> {
        let in_order = edits(gaps).into_iter().sorted_by_key(|edit| edit.site().line(self.case.c11));
        in_order.map(|edit| edit.describe(self.case.c11, self.case.code)).unique().collect()
    }
}
