//! The nearest change that removes a failure from machine code, checked by searching the patched code.
//!
//! Replays find the weakest edits that forbid one execution. A search then finds the next that fails, if any.

use std::mem::discriminant;
use std::time::Duration;

use itertools::Itertools;

use super::examined::Examined;
use super::spot::{self, Spot};
use crate::engines::reference::{self, ReplayError};
use crate::engines::unfold::{self, Job, Report, Trace};
use crate::judge::explain::Detail;
use crate::judge::explain::chain::{Chain, Link};
use crate::judge::explain::change::{self, ROUNDS, Remedy};
use crate::judge::explain::edit::Edit;
use crate::judge::explain::ladder::{self, Gap};
use crate::program::Op;

/// For the searches behind the short form. A correct program may take far longer than its failure did.
const SHORT_BUDGET: Duration = Duration::from_secs(1);

/// An edit in words, and a line by which to sort it. The link is the pair that it orders.
type Describe<'a> = dyn Fn(&Examined, &Link, Edit<Spot>) -> (u32, String) + 'a;

pub(super) struct Mender<'a> {
    pub job: &'a Job<'a>,
    /// Whether an instruction is of the user's own code.
    pub is_own: &'a dyn Fn(u64) -> bool,
    pub describe: &'a Describe<'a>,
    /// Replays another execution, in the terms that `describe` needs.
    pub examine: &'a dyn Fn(&Trace) -> Result<Examined<'_>, ReplayError>,
}

pub(super) struct Mended {
    /// The chain to tell: one that the remedy breaks.
    pub chain: Chain,
    pub remedy: Remedy,
    /// A failure of the same kind in which nothing is reordered, where the first had a reordering by the way. It may
    /// have fences and orders that the code has not.
    pub in_order: Option<Trace>,
}

struct Change {
    patches: Vec<(u64, Op)>,
    words: (u32, String),
}

impl Mender<'_> {
    pub(super) fn nearest(&self, examined: &Examined, detail: Detail) -> Mended {
        let mut in_order = None;
        let (chain, remedy) = self.mend(examined, detail, &mut in_order);
        Mended { chain, remedy, in_order }
    }

    fn mend(&self, examined: &Examined, detail: Detail, in_order: &mut Option<Trace>) -> (Chain, Remedy) {
        let options = &change::limited(self.job.options, SHORT_BUDGET, detail);
        let search = |changes: &[&Change]| -> Report {
            let patches = changes.iter().flat_map(|change| change.patches.iter().copied()).collect_vec();
            unfold::search_patched(&Job { options, ..*self.job }, &patches)
        };
        let Some((chain, mut changes)) = self.first_forbidden(examined) else {
            return (
                Chain::default(),
                if examined.is_too_long { Remedy::NotFound } else { Remedy::Interleaving },
            );
        };
        let (mut fresh, first) = (changes.len(), changes.iter().map(|it| it.patches.clone()).collect_vec());
        for round in 0..ROUNDS {
            if fresh == 0 {
                break;
            }
            let found = search(&changes.iter().collect_vec());
            let Some(trace) = found.failures.first() else {
                if found.cut_short.is_some() {
                    return (chain, Remedy::Unchecked { changes: words(&changes) });
                }
                // What forbids a later execution may forbid an earlier one too.
                for index in (0..changes.len()).rev().filter(|_| round > 0) {
                    let others = changes.iter().enumerate().filter(|(it, _)| *it != index).map(|it| it.1);
                    let found = search(&others.collect_vec());
                    if found.failures.is_empty() && found.cut_short.is_none() {
                        changes.remove(index);
                    }
                }
                let is_outdated = changes.iter().all(|it| !first.contains(&it.patches));
                let beside = || is_outdated.then(|| self.beside(examined, &changes)).flatten();
                return (
                    self.broken_by(examined, &changes).or_else(beside).unwrap_or(chain),
                    Remedy::Checked { changes: words(&changes), fragile: false },
                );
            };
            let Ok(next) = (self.examine)(trace) else { break };
            let Some((_, more)) = self.first_forbidden(&next) else {
                let is_alike = discriminant(&trace.failure) == discriminant(&examined.trace.failure);
                *in_order = (is_alike && next.is_interleaving).then(|| trace.clone());
                return (chain, if next.is_too_long { Remedy::NotFound } else { Remedy::Interleaving });
            };
            let more = more
                .into_iter()
                .filter(|new| changes.iter().all(|it| it.patches != new.patches))
                .collect_vec();
            fresh = more.len();
            changes.extend(more);
        }
        (chain, Remedy::NotFound)
    }

    /// The first chain that some changes forbid, with them, or else the first of all.
    fn first_forbidden(&self, examined: &Examined) -> Option<(Chain, Vec<Change>)> {
        let tried = examined.chains.iter().map(|chain| self.forbid(examined, chain));
        tried.find_or_first(|(_, changes)| !changes.is_empty())
    }

    /// The weakest changes to a chain's loose links with which its execution does not replay, or none.
    fn forbid(&self, examined: &Examined, chain: &Chain) -> (Chain, Vec<Change>) {
        let (job, story, mut chain) = (self.job, examined.story(), chain.clone());
        let gap = |link: &Link| {
            let ends = Spot::ends(examined, link, self.is_own)?;
            // What follows an update's load may be enough to follow its store.
            let is_second_half = story.is_update(link.from) && story.is_write(link.from);
            let from_load =
                Link { from: link.from.saturating_sub(usize::from(is_second_half)), ..link.clone() };
            Some((
                link.clone(),
                Gap::new(&story, &from_load, ends, |spot, order| spot.strengthen(examined, order)),
            ))
        };
        let (links, mut gaps): (Vec<_>, Vec<_>) = chain.loose().filter_map(gap).unzip();
        let is_enough = |edits: &[Edit<Spot>]| {
            let refusal =
                reference::traced::replay(&spot::edited(job, examined.trace, edits), job.model).err();
            matches!(refusal, Some(ReplayError::Inconsistent(_) | ReplayError::NoFailure))
        };
        if !is_enough(&ladder::edits(&gaps)) {
            return (chain, Vec::new());
        }
        ladder::weaken(&mut gaps, is_enough);
        let needed =
            links.iter().zip(&gaps).filter_map(|(link, gap)| Some((link, gap.edit()?))).collect_vec();
        if job.model.is_language() {
            ladder::acquit(&mut chain, |link| needed.iter().any(|(it, _)| *it == link));
        }
        let change = |&(link, edit): &(&Link, Edit<Spot>)| Change {
            patches: spot::patches(job, examined.trace, edit),
            words: (self.describe)(examined, link, edit),
        };
        (chain, needed.iter().map(change).collect())
    }

    /// A chain of this execution that has a reordering just where one of these changes goes.
    fn beside(&self, examined: &Examined, changes: &[Change]) -> Option<Chain> {
        let addresses = changes.iter().flat_map(|it| &it.patches).map(|(address, _)| *address).collect_vec();
        Some(self.forbid(examined, &examined.chain_at(self.job, &addresses)?).0)
    }

    /// Of an execution's several cycles, one that calls for one of these changes.
    fn broken_by(&self, examined: &Examined, changes: &[Change]) -> Option<Chain> {
        let is_made = |wanted: &Change| changes.iter().any(|change| change.patches == wanted.patches);
        let chains = examined.chains.iter().filter(|_| examined.chains.len() > 1);
        chains
            .map(|chain| self.forbid(examined, chain))
            .find(|(_, wanted)| wanted.iter().any(is_made))
            .map(|it| it.0)
    }
}

fn words(changes: &[Change]) -> Vec<String> {
    changes.iter().map(|change| change.words.clone()).sorted().map(|(_, words)| words).unique().collect()
}
