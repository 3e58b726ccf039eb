//! Whether the threads that can still move only go round.
//!
//! Each runs alone, on the last values, until it is back in an earlier state with memory as it was. If none changes
//! what another reads, even for a moment, then no schedule frees any of them.

use rustc_hash::FxHashMap;

use super::memory::Place;
use super::run::{Run, Thread, Went};
use super::schedule::Wait;
use crate::engines::cpu::{ThreadId, WordId};

/// How many steps a thread gets to come round in, at least.
const FEWEST_STEPS: u64 = 64;

/// A thread that waits for ever.
#[derive(Clone, Copy, Debug)]
pub(super) struct Stuck {
    pub thread: ThreadId,
    /// The thread whose end it waits for.
    pub joins: Option<ThreadId>,
    /// How many of its last steps it would repeat.
    pub turn: u64,
}

impl Stuck {
    pub(super) fn waiting(thread: ThreadId, wait: Wait) -> Stuck {
        let joins = if let Wait::End(other) = wait { Some(other) } else { None };
        // A blocked call has read, and been told to try again.
        Stuck { thread, joins, turn: if let Wait::Change(_) = wait { 2 } else { 0 } }
    }
}

/// Who has done what since the search for a hang began.
#[derive(Default)]
pub(super) struct Watcher {
    /// For each byte, a bit for each thread that has read it, and for each that has changed it.
    users: FxHashMap<(WordId, u32), [u64; 2]>,
    /// What the running thread has overwritten since its state was kept.
    overwritten: Vec<(Place, u64)>,
    is_void: bool,
    /// An update has failed for what another thread did earlier, and would not again.
    has_stumbled: bool,
}

impl Watcher {
    pub(super) fn read(&mut self, thread: ThreadId, place: Place) {
        self.touch(thread, place, false);
    }

    pub(super) fn changed(&mut self, thread: ThreadId, place: Place, old: u64) {
        self.touch(thread, place, true);
        if !self.overwritten.iter().any(|(it, _)| (it.word, it.bytes) == (place.word, place.bytes)) {
            self.overwritten.push((place, old));
        }
    }

    /// A thread has done what it need not do again.
    pub(super) fn give_up(&mut self) {
        self.is_void = true;
    }

    pub(super) fn stumble(&mut self) {
        self.has_stumbled = true;
    }

    fn touch(&mut self, thread: ThreadId, place: Place, changes: bool) {
        for byte in (0..8).filter(|byte| place.bytes >> byte & 1 != 0) {
            let users = self.users.entry((place.word, byte)).or_default();
            users[usize::from(changes)] |= 1 << thread;
            self.is_void |= !users.contains(&0) && (users[0] | users[1]).count_ones() > 1;
        }
    }
}

impl Run<'_, '_> {
    /// The threads that are ready, if they all spin for ever. Their steps are steps of the run, whatever comes of it.
    pub(super) fn spinners(&mut self) -> Went<Option<Vec<Stuck>>> {
        let (ready, mut stuck) = (self.schedule.ready.clone(), Vec::new());
        let most = (self.stalled / ready.len() as u64).clamp(FEWEST_STEPS, FEWEST_STEPS << 6);
        self.watcher = Some(Watcher::default());
        for &thread in &ready {
            let Some(turn) = self.with_thread(thread, |run, thread| run.comes_round(thread, most))? else {
                break;
            };
            stuck.push(Stuck { thread, joins: None, turn });
        }
        self.watcher = None;
        Ok((stuck.len() == ready.len() && self.schedule.ready == ready).then_some(stuck))
    }

    /// The length of its turn, by Brent's method.
    fn comes_round(&mut self, thread: &mut Thread, most: u64) -> Went<Option<u64>> {
        for length in (2..=most.ilog2()).map(|bits| 1 << bits) {
            let (mark, marked) = (thread.runner.mark(), self.steps);
            self.watcher.iter_mut().for_each(|it| (it.overwritten, it.has_stumbled) = (Vec::new(), false));
            for _ in 0..length {
                let goes_on = self.step(thread)?;
                let Some(watcher) = self.watcher.as_ref().filter(|it| goes_on && !it.is_void) else {
                    return Ok(None);
                };
                if !watcher.has_stumbled
                    && watcher.overwritten.iter().all(|&(place, old)| self.memory.last_value(place) == old)
                    && thread.runner.has_state_of(&mark, self.world)
                {
                    return Ok(Some(self.steps - marked));
                }
            }
        }
        Ok(None)
    }
}
