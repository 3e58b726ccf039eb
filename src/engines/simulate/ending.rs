//! What a run amounts to: an outcome, a failure, or nothing.

use super::hang::Stuck;
use super::memory::Place;
use super::run::{Run, Thread};
use crate::engines::cpu::{Cell, Context, Crash, Obstacle, ThreadId};
use crate::engines::unfold::{Cut, Watch};

#[derive(Clone, Debug)]
pub(super) enum Ending {
    /// With its outcome.
    Finished(Vec<u64>),
    Forbidden(Vec<u64>),
    /// If it `is_overtaking`, the last entry is a `free` that takes effect before another thread's write.
    Crash {
        thread: ThreadId,
        crash: Crash,
        site: Context,
        is_overtaking: bool,
    },
    Hang(Vec<Stuck>),
    /// It breaks an assumption.
    Rejected,
    Cut(Cut),
}

impl Ending {
    pub(super) fn is_failure(&self) -> bool {
        matches!(self, Ending::Forbidden(_) | Ending::Crash { .. } | Ending::Hang(_))
    }
}

impl Run<'_, '_> {
    pub(super) fn crash(&self, thread: &Thread, crash: Crash, is_overtaking: bool) -> Box<Ending> {
        Ending::Crash { thread: thread.id, crash, site: thread.runner.call_site(self.world), is_overtaking }
            .into()
    }

    pub(super) fn cut(&self, thread: &Thread, obstacle: Obstacle) -> Box<Ending> {
        Ending::Cut(Cut::At { calls: thread.runner.calls(self.world), obstacle }).into()
    }

    /// Whether its process has ended.
    pub(super) fn is_doomed(&self, thread: ThreadId) -> bool {
        self.exited.is_some() && self.world.births()[thread].process == 0
    }

    /// No thread will do anything new.
    pub(super) fn settle(&self, spinners: Vec<Stuck>) -> Box<Ending> {
        let blocked = self.schedule.waiting.iter().map(|&(thread, wait)| Stuck::waiting(thread, wait));
        let mut stuck: Vec<Stuck> =
            spinners.into_iter().chain(blocked).filter(|it| !self.is_doomed(it.thread)).collect();
        stuck.sort_by_key(|it| it.thread);
        let outcome = self.outcome();
        Box::new(match self.test.and_then(|test| test.forbid.as_ref()) {
            _ if !stuck.is_empty() => Ending::Hang(stuck),
            Some(forbid) if forbid.holds(&outcome) => Ending::Forbidden(outcome),
            _ => Ending::Finished(outcome),
        })
    }

    fn outcome(&self) -> Vec<u64> {
        let observed = |thread: ThreadId, key: u64| {
            self.ends.get(&thread)?.0.observed.iter().find(|it| it.0 == key).map(|it| it.1)
        };
        let Some(test) = self.test else {
            let last = |name| (0..self.threads.len()).rev().find_map(|thread| observed(thread, name));
            return (0..self.world.names.len() as u64).map(|name| last(name).unwrap_or(0)).collect();
        };
        let values = |cell: Cell| {
            let first = cell.width.cut(self.world.first_word(cell.address) >> (cell.address % 8 * 8));
            let word = self.world.word_at(cell.address).filter(|&word| self.memory.has(word));
            [first, word.map_or(first, |word| self.memory.last_value(Place { word, bytes: cell.bytes() }))]
        };
        let value = |watch: &Watch| match *watch {
            Watch::Result { thread, address } => observed(thread, address).unwrap_or(0),
            Watch::Memory { address, width } => values(Cell { address, width, is_half: false })[1],
            Watch::Changed { address, width } => {
                let [first, last] = values(Cell { address, width, is_half: false });
                u64::from(first != last)
            }
        };
        test.observed.iter().map(value).collect()
    }
}
