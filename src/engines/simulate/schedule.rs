//! Which threads can move, and what the others wait for.

use fastrand::Rng;

use crate::engines::cpu::{ThreadId, WordId};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Wait {
    /// It has been stopped until the run has made so many paces.
    Pause(u64),
    Change(WordId),
    End(ThreadId),
    /// It loops without an action.
    Nothing,
}

#[derive(Default)]
pub(super) struct Schedule {
    pub ready: Vec<ThreadId>,
    pub waiting: Vec<(ThreadId, Wait)>,
}

impl Schedule {
    /// Without a wait, it has ended.
    pub(super) fn stop(&mut self, thread: ThreadId, wait: Option<Wait>) {
        self.ready.retain(|&it| it != thread);
        self.waiting.extend(wait.map(|wait| (thread, wait)));
    }

    #[inline]
    pub(super) fn wake(&mut self, is_over: impl Fn(Wait) -> bool) {
        self.ready.extend(self.waiting.extract_if(.., |(_, wait)| is_over(*wait)).map(|(thread, _)| thread));
    }

    /// Ends the pause that would end first.
    pub(super) fn hurry(&mut self) -> Option<ThreadId> {
        let end = |wait| if let Wait::Pause(end) = wait { Some(end) } else { None };
        let ends = self.waiting.iter().enumerate().filter_map(|(index, it)| Some((end(it.1)?, index)));
        let (thread, _) = self.waiting.remove(ends.min()?.1);
        self.ready.push(thread);
        Some(thread)
    }

    pub(super) fn pick(&self, random: &mut Rng) -> Option<ThreadId> {
        random.choice(&self.ready).copied()
    }

    pub(super) fn unfinished(&self) -> impl Iterator<Item = ThreadId> + '_ {
        self.ready.iter().copied().chain(self.waiting.iter().map(|(thread, _)| *thread))
    }
}
