//! Takes from a broken run every deviation that it fails without.
//!
//! It drops those of a whole site at a time, and then halves, quarters and so on of the rest. The limit is on work,
//! not on time, so that a seed always gives the same result.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::run::{Ending, Ran, Run, Wanted};
use super::temper::Moment;
use super::{Shrunk, tell};
use crate::engines::cpu::World;
use crate::engines::explore::Options;
use crate::engines::unfold::{Task, Trace};

/// It stops when it has done both so much work and so many tries.
const WORK: u64 = 60_000_000;
const TRIES: u32 = 40;

struct Shrinker<'a> {
    world: World<'a>,
    task: Task<'a>,
    seed: u64,
    /// The smallest run so far that fails as the first does.
    best: Ran,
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
    let mut shrinker = Shrinker { world, task, seed, best, work: 0, tries: 0 };
    shrinker.shrink(|| deadline.is_some_and(|deadline| std::time::Instant::now() >= deadline));

    let only = ids(&shrinker.best.deviations);
    let wanted = Wanted { only: Some(&only), keeps_log: true, most_steps: None };
    let ran = Run::make(&mut shrinker.world, task, seed, wanted);
    let told = tell::tell(&mut shrinker.world, task, &ran)?;
    let shrunk =
        Shrunk { seed, had, needed: told.needed, unexamined: told.unexamined, is_excerpt: told.is_excerpt };
    Some((told.trace, shrunk))
}

impl Shrinker<'_> {
    fn shrink(&mut self, is_late: impl Fn() -> bool) {
        let mut can_drop = |it: &mut Self, dropped: &dyn Fn(usize, &Moment) -> bool| {
            ((it.work < WORK || it.tries < TRIES) && !is_late()).then(|| it.attempt(dropped))
        };
        let _ = self.passes(&mut can_drop);
    }

    /// None if it runs out of work.
    fn passes(
        &mut self,
        can_drop: &mut dyn FnMut(&mut Self, &dyn Fn(usize, &Moment) -> bool) -> Option<bool>,
    ) -> Option<()> {
        can_drop(self, &|_, _| true)?;
        let sites = self.best.deviations.iter().map(|it| it.site).counts();
        for (site, _) in sites.into_iter().sorted_by_key(|&(site, count)| (std::cmp::Reverse(count), site)) {
            can_drop(self, &|_, moment| moment.site == site)?;
        }
        let mut size = self.best.deviations.len() / 2;
        while size > 0 {
            let mut start = 0;
            while start < self.best.deviations.len() {
                let chunk: Range<usize> = start..start + size;
                if !can_drop(self, &|index, _| chunk.contains(&index))? {
                    start += size;
                }
            }
            size = (size / 2).min(self.best.deviations.len().div_ceil(2));
        }
        Some(())
    }

    /// Whether it still fails, and has fewer deviations.
    fn attempt(&mut self, dropped: &dyn Fn(usize, &Moment) -> bool) -> bool {
        let all = &self.best.deviations;
        let kept = all
            .iter()
            .enumerate()
            .filter(|(index, it)| !dropped(*index, it))
            .map(|(_, it)| *it)
            .collect_vec();
        // With none at all it has been tried.
        if kept.len() == all.len() || (kept.is_empty() && self.tries > 0) {
            return false;
        }
        let (only, most_steps) = (ids(&kept), Some(4 * self.best.steps + (1 << 16)));
        let ran = Run::make(
            &mut self.world,
            self.task,
            self.seed,
            Wanted { only: Some(&only), keeps_log: false, most_steps },
        );
        (self.work, self.tries) = (self.work + ran.work, self.tries + 1);
        let is_better = is_alike(&ran.ending, &self.best.ending) && ran.deviations.len() < all.len();
        if is_better {
            self.best = ran;
        }
        is_better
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
