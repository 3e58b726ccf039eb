//! Takes from a broken run every deviation that it fails without.
//!
//! It drops those of a whole site at a time, and then halves, quarters and so on of the rest. The limit is on work,
//! not on time, so that a seed always gives the same result.

use std::cmp::Reverse;
use std::time::Instant;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Shrunk;
use super::ending::Ending;
use super::run::{Ran, Run, Wanted};
use super::tell::{Told, tell};
use super::temper::Moment;
use crate::engines::cpu::World;
use crate::engines::explore::Options;
use crate::engines::unfold::{Task, Trace};

/// It stops when it has done both so much work and so many tries.
const WORK: u64 = 40_000_000;
const TRIES: u32 = 40;
/// A deviation may be needed only for how it shifts the threads' turns. So a small run is tried with other turns
/// too: with so many at most, and for so much work.
const MOST_SHUFFLES: u64 = 64;
const SHUFFLE_WORK: u64 = WORK / 100;

struct Shrinker<'a> {
    world: World<'a>,
    task: Task<'a>,
    seed: u64,
    deadline: Option<Instant>,
    /// The smallest run so far that fails as the first does.
    best: Ran,
    shuffle: u64,
    work: u64,
    tries: u32,
}

/// None only after Ctrl-C.
pub(super) fn shrink(task: Task, seed: u64) -> Option<(Trace, Shrunk)> {
    // A failure that was found in time is told, if need be as it is.
    let (deadline, options) = (task.options.deadline, &Options { deadline: None, ..*task.options });
    let task = Task { options, ..task };
    let mut world = task.world();
    let best = Run::make(&mut world, task, seed, Wanted::default());
    let had = best.deviations.len();
    let mut shrinker = Shrinker { world, task, seed, deadline, best, shuffle: 0, work: 0, tries: 0 };
    shrinker.shrink();

    let Shrinker { mut world, best, shuffle, .. } = shrinker;
    let only = ids(&best.deviations);
    let ran = Run::make(
        &mut world,
        task,
        seed,
        Wanted { only: Some(&only), shuffle, keeps_log: true, most_steps: None },
    );
    let Told { trace, needed, unexamined, is_excerpt } = tell(&mut world, task, &ran)?;
    Some((trace, Shrunk { seed, had, needed, unexamined, is_excerpt }))
}

impl Shrinker<'_> {
    /// None if it runs out of work.
    fn shrink(&mut self) -> Option<()> {
        self.drop(|_, _| true)?;
        let sites = self.best.deviations.iter().map(|it| it.site).counts();
        for (site, _) in sites.into_iter().sorted_by_key(|&(site, count)| (Reverse(count), site)) {
            self.drop(|_, moment| moment.site == site)?;
        }
        let mut size = self.best.deviations.len() / 2;
        while size > 0 {
            let mut start = 0;
            while start < self.best.deviations.len() {
                if !self.drop(|index, _| (start..start + size).contains(&index))? {
                    start += size;
                }
            }
            size = (size / 2).min(self.best.deviations.len().div_ceil(2));
        }
        Some(())
    }

    /// Whether the run still fails without those deviations. If so, it is the best.
    fn drop(&mut self, is_dropped: impl Fn(usize, &Moment) -> bool) -> Option<bool> {
        let (had, all) = (self.best.deviations.len(), self.best.deviations.iter().enumerate());
        let kept = all.filter(|(index, it)| !is_dropped(*index, it)).map(|(_, it)| *it).collect_vec();
        // With none at all it has been tried.
        if kept.len() == had || (kept.is_empty() && self.tries > 0) {
            return Some(false);
        }
        let (only, most_steps) = (ids(&kept), Some(4 * self.best.steps + (1 << 16)));
        let others =
            (u64::from(self.tries) + 1..).take((SHUFFLE_WORK / self.best.work).min(MOST_SHUFFLES) as usize);
        for shuffle in [self.shuffle].into_iter().chain(others) {
            if (self.work >= WORK && self.tries >= TRIES)
                || self.deadline.is_some_and(|it| Instant::now() >= it)
            {
                return None;
            }
            let wanted = Wanted { only: Some(&only), shuffle, keeps_log: false, most_steps };
            let ran = Run::make(&mut self.world, self.task, self.seed, wanted);
            (self.work, self.tries) = (self.work + ran.work, self.tries + 1);
            if is_alike(&ran.ending, &self.best.ending) && ran.deviations.len() < had {
                (self.best, self.shuffle) = (ran, shuffle);
                return Some(true);
            }
        }
        Some(false)
    }
}

fn ids(moments: &[Moment]) -> FxHashSet<u64> {
    moments.iter().map(|moment| moment.id).collect()
}

fn is_alike(a: &Ending, b: &Ending) -> bool {
    match (a, b) {
        (Ending::Crash { crash: a, site: here, .. }, Ending::Crash { crash: b, site: there, .. }) => {
            std::mem::discriminant(a) == std::mem::discriminant(b) && here == there
        }
        (Ending::Hang(_), Ending::Hang(_)) | (Ending::Forbidden(_), Ending::Forbidden(_)) => true,
        _ => false,
    }
}
