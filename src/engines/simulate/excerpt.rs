//! Which entries of a log go into its trace: all of a short run's, and of a long one's those that tell its failure.
//!
//! Leaving events out only takes constraints away, so an excerpt is an execution that the model allows too.

use std::collections::BTreeSet;

use itertools::Itertools;

use super::history::{History, Index};
use super::log::{Deed, Kind};
use crate::engines::cpu::Form;
use crate::program::Order;

/// How many accesses a trace has from the end of its run.
const MOST_ACCESSES: usize = 300;
/// How many deviations are looked at, from the last one back.
const MOST_DEVIATIONS: usize = 16;
/// How many of a thread's accesses after a deviation are kept, and how many updates that were lost.
const SEQUEL: usize = 4;
const LOST_UPDATES: usize = 2;

pub(super) struct Excerpt {
    pub kept: BTreeSet<Index>,
    /// The deviations that no interleaving has, each with the write that it overtakes, if it is an access.
    pub needed: Vec<(Index, Option<Index>)>,
    pub unexamined: usize,
    pub is_whole: bool,
}

/// It keeps what is `wanted`.
pub(super) fn excerpt(history: &History, wanted: Vec<Index>) -> Excerpt {
    let all = || 0..history.log.len() as Index;
    let is_shared = |index: &Index| !history.pieces(*index).is_empty();
    let is_whole = all().filter(is_shared).count() <= MOST_ACCESSES;
    let is_kept = |index: &Index| match history.entry(*index).deed {
        Deed::Spawn(_) | Deed::Join { .. } => true,
        Deed::Choice(_) => is_whole && history.log.len() <= 16 * MOST_ACCESSES,
        Deed::Access(_) | Deed::Retry => is_whole && is_shared(index),
    };
    let mut kept: BTreeSet<Index> = all().filter(is_kept).chain(wanted).collect();
    let is_news = |index: &Index| !history.entry(*index).repeats;
    kept.extend(all().rev().filter(is_shared).filter(is_news).take(MOST_ACCESSES));
    kept.extend(lost_updates(history).take(LOST_UPDATES).flatten());

    let deviations = all().filter(|&index| history.entry(index).deviates).collect_vec();
    let unexamined = deviations.len().saturating_sub(MOST_DEVIATIONS);
    let mut needed = Vec::new();
    for &index in &deviations[unexamined..] {
        let (overtaken, cycle) = (history.overtaken(index), history.cycle(index));
        let is_access = history.entry(index).access().is_some();
        needed.extend((!is_access || cycle.is_some()).then_some((index, overtaken)));
        kept.extend(history.following(index).filter(is_shared).take(SEQUEL).chain(overtaken).chain([index]));
        kept.extend(corners(history, &cycle.unwrap_or_default()));
    }
    // What completes an excerpt leaves gaps of its own.
    for _ in 0..2 {
        kept.extend(orderings(history, &kept));
        complete(history, &mut kept);
    }
    Excerpt { kept, needed, unexamined, is_whole }
}

/// Where a cycle enters or leaves a thread, but for the writes that it passes in coherence order.
fn corners<'c>(history: &'c History, cycle: &'c [Index]) -> impl Iterator<Item = Index> + 'c {
    let is_corner = |(a, b, c): &(&Index, &Index, &Index)| {
        let [a, b, c] = [a, b, c].map(|&&index| history.entry(index));
        let writes = [a, b, c].iter().all(|it| it.access().is_some_and(|it| it.kind != Kind::Read));
        match (a.thread == b.thread, b.thread == c.thread) {
            (true, true) => false,
            (false, false) => !writes,
            _ => true,
        }
    };
    cycle.iter().circular_tuple_windows().filter(is_corner).map(|(_, &index, _)| index)
}

/// A load, the write of another thread that it missed, and the store with which its own thread overwrote that.
fn lost_updates<'h>(history: &'h History) -> impl Iterator<Item = [Index; 3]> + 'h {
    history.lanes.iter().flat_map(|lane| lane.values.array_windows()).filter_map(|[seen, lost, stored]| {
        let (lost, store) = (lost.write?, stored.write?);
        let (thread, access) = (history.entry(store).thread, history.entry(store).access()?);
        let is_own = |read: &&Index| history.entry(**read).thread == thread;
        let load = seen.readers.iter().rfind(is_own)?;
        let is_blind = access.form == Form::Ordinary && history.entry(lost).thread != thread;
        let knew =
            history.pieces(lost).iter().any(|&it| history.values(it)[0].readers.iter().any(|it| is_own(&it)));
        (is_blind && !knew).then_some([*load, lost, store])
    })
}

/// Between two entries of a thread that are kept, the first and the last access of each kind that may order them.
fn orderings(history: &History, kept: &BTreeSet<Index>) -> Vec<Index> {
    let mut found = Vec::new();
    for own in kept.iter().copied().into_group_map_by(|&index| history.entry(index).thread).into_values() {
        for (&from, &to) in own.iter().tuple_windows() {
            let between = history.following(from).take_while(|&it| it < to);
            let strong = between.filter(|&it| !history.pieces(it).is_empty()).filter_map(|index| {
                let access = history.entry(index).access()?;
                let is_strong =
                    access.form != Form::Ordinary || !matches!(access.order, Order::Plain | Order::Relaxed);
                is_strong.then_some(((access.kind, access.form as u8, access.order as u8), index))
            });
            found.extend(
                strong
                    .into_grouping_map()
                    .minmax()
                    .into_values()
                    .filter_map(|it| it.into_option())
                    .flat_map(<[Index; 2]>::from),
            );
        }
    }
    found
}

/// Adds the rest of each access and update, and then the write that each read saw.
fn complete(history: &History, kept: &mut BTreeSet<Index>) {
    kept.extend(kept.iter().filter_map(|&index| history.other_half(index)).collect_vec());
    kept.extend(kept.iter().filter_map(|index| history.partners.get(index)).copied().collect_vec());
    let pieces = kept.iter().flat_map(|&index| history.pieces(index));
    kept.extend(pieces.filter_map(|&piece| history.values(piece)[0].write).collect_vec());
}
