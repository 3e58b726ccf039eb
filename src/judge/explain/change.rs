//! The nearest change that removes a failure, checked by exploring the changed program.
//!
//! A full fence goes into each reordered pair, and into those of any failure that is left. Each is
//! then dropped, or made as weak as it can be. That is local and quick: the search for the cheapest
//! repair of a whole test or backend is `search`'s.

use std::time::{Duration, Instant};

use itertools::Itertools;

use super::chain::{Chain, Link, Relation};
use super::edit::{Edit, Site, apply};
use super::story::Story;
use super::{Case, Code, Detail};
use crate::base::arch::MemoryModel;
use crate::engines::{explore, reference};
use crate::program::execution::Witness;
use crate::program::{Order, Program};
use crate::translate::mapping;

/// How many failing executions are fenced off, one after another, before giving up.
const ROUNDS: usize = 12;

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

/// Two accesses to keep in order, and the ways to do it from weakest to strongest.
struct Gap {
    sites: (Site, Site),
    ladder: Vec<Edit>,
    /// None once it has turned out to need nothing.
    rung: Option<usize>,
}

enum Trial {
    Passes,
    /// With the gaps of the execution that still fails.
    Fails(Vec<Gap>),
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
    let budget = Duration::from_secs(if detail == Detail::Short { 3 } else { 30 });
    let deadline = case.options.deadline.into_iter().chain([Instant::now() + budget]).min();
    let options = explore::Options { deadline, first_failure: true, ..case.options };
    let interleaved = || case.code.explore(case.program(), MemoryModel::Sc, &options).0;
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
                search.weaken(&mut gaps);
                if case.model().is_language() {
                    acquit(story, chain, &gaps);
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

/// Tells whose fault it is that an execution fails with every access in its place.
fn without_reordering(case: &Case, options: &explore::Options) -> Remedy {
    let is_compiled = matches!(case.code, Code::Compiled(..));
    if is_compiled && std::ptr::eq(case.c11, case.program()) {
        return Remedy::Header;
    }
    let (source, _) = Code::Interleaved.explore(case.c11, MemoryModel::Sc, options);
    match (source.failures.is_empty(), source.cut_short) {
        (false, _) => Remedy::Interleaving,
        (true, None) if is_compiled => Remedy::Compiler,
        (true, _) => Remedy::NotFound,
    }
}

fn sites(story: &Story, link: &Link) -> (Site, Site) {
    (Site::of(story, link.from), Site::of(story, link.to))
}

fn acquit(story: &Story, chain: &mut Chain, gaps: &[Gap]) {
    let needed = |link: &Link| gaps.iter().any(|gap| gap.rung.is_some() && gap.sites == sites(story, link));
    if chain.loose().any(needed) {
        for link in chain.links.iter_mut().filter(|link| link.is_loose() && !needed(link)) {
            link.relation = Relation::Kept(None);
        }
    }
}

impl Search<'_> {
    /// The program that edits apply to.
    fn original(&self) -> &Program {
        match self.case.code {
            Code::Compiled(_, program) => program,
            _ => self.case.c11,
        }
    }

    fn gaps(&self, story: &Story, chain: &Chain) -> Vec<Gap> {
        chain.loose().map(|link| self.gap(story, link)).collect()
    }

    fn gap(&self, story: &Story, link: &Link) -> Gap {
        let (earlier, later) = sites(story, link);
        let (loads_first, stores_last) = (!story.is_write(link.from), story.is_write(link.to));
        let stronger = |site, order| Edit::strengthen(self.original(), site, order);
        let fence = |order| Edit::Fence { before: later, order };
        let mut ladder = Vec::new();
        if !matches!(self.case.code, Code::Compiled(..)) {
            let acquire = stronger(earlier, Order::Acquire).filter(|_| loads_first);
            let release = stronger(later, Order::Release).filter(|_| stores_last);
            let seq_cst = [stronger(later, Order::SeqCst), stronger(earlier, Order::SeqCst)];
            ladder.extend([acquire, release].into_iter().chain(seq_cst).flatten());
        }
        // A one-way fence is nearer than a seq_cst access.
        let one_way = [(loads_first, Order::Acquire), (stores_last, Order::Release)];
        ladder.extend(one_way.into_iter().filter(|(fits, _)| *fits).map(|(_, order)| fence(order)));
        ladder.sort_by_key(|edit| edit.order() == Order::SeqCst);
        ladder.push(fence(Order::SeqCst));
        Gap { sites: (earlier, later), rung: Some(ladder.len() - 1), ladder }
    }

    /// Adds gaps until the program passes.
    fn close(&self, gaps: &mut Vec<Gap>) -> Trial {
        for _ in 0..ROUNDS {
            let mut more = match self.attempt(gaps, true) {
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

    /// Later gaps go first, so that those of the witness are the ones to stay.
    fn weaken(&self, gaps: &mut [Gap]) {
        let count = gaps.len();
        let mut settle = |index: usize, rungs: &dyn Fn(usize) -> Vec<Option<usize>>| {
            let Some(current) = gaps[index].rung else { return };
            let works = |rung: &Option<usize>| {
                gaps[index].rung = *rung;
                matches!(self.attempt(gaps, false), Trial::Passes)
            };
            gaps[index].rung = rungs(current).into_iter().find(works).unwrap_or(Some(current));
        };
        for index in (0..count).rev() {
            settle(index, &|_| vec![None]);
        }
        for index in 0..count {
            settle(index, &|current| (0..current).map(Some).collect());
        }
    }

    fn attempt(&self, gaps: &[Gap], wants_gaps: bool) -> Trial {
        let changed = apply(self.original(), &edits(gaps).collect_vec(), self.case.code);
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
            let (found, _) = self.case.code.explore(program, model, &self.options);
            match found.failures.first() {
                Some(witness) if wants_gaps => return Trial::Fails(self.gaps_of(program, model, witness)),
                Some(_) => return Trial::Fails(Vec::new()),
                None if found.cut_short.is_some() => return Trial::CutShort,
                None => {}
            }
        }
        Trial::Passes
    }

    fn gaps_of(&self, program: &Program, model: MemoryModel, witness: &Witness) -> Vec<Gap> {
        let story = Story::new(program, witness);
        let chain =
            reference::replay(program, model, witness).map(|replay| Chain::find(&story, model, &replay));
        self.gaps(&story, &chain.unwrap_or_default())
    }

    fn describe(&self, gaps: &[Gap]) -> Vec<String> {
        let in_order = edits(gaps).sorted_by_key(|edit| edit.site().line(self.original()));
        in_order.map(|edit| edit.describe(self.original(), self.case.code)).unique().collect()
    }
}

fn edits(gaps: &[Gap]) -> impl Iterator<Item = Edit> + '_ {
    gaps.iter().filter_map(|gap| Some(gap.ladder[gap.rung?]))
}
