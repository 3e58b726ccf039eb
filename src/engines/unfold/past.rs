//! Cuts a trace down to what its failure follows from. That is an execution too, which stops sooner.

use itertools::Itertools;

use super::Form;
use super::report::{Action, Failure, Trace};

impl Trace {
    /// A hang or an outcome is a matter of the whole execution.
    pub(super) fn cut_to_failure(&mut self) {
        let last = |thread: usize| self.events.iter().rposition(|event| event.thread == thread);
        let ends = match self.failure {
            Failure::Race { first, second } => vec![first, second],
            Failure::Crash { event: Some(event), address, .. } => {
                let is_rival = |it: &Action| matches!(it, Action::Write { access, .. } if Some(access.address) == address);
                self.events.iter().positions(|it| is_rival(&it.action)).chain([event]).collect()
            }
            Failure::Crash { thread, .. } => {
                let missed = last(thread).and_then(|event| self.missed(event));
                last(thread).or(self.creation(thread)).into_iter().chain(missed).collect()
            }
            Failure::Hang { .. } | Failure::Forbidden { .. } => return,
        };
        let kept = self.past(ends);
        self.retain(&kept);
    }

    /// In a program, the write that came too late for a read. An explanation names it.
    fn missed(&self, read: usize) -> Option<usize> {
        let Action::Read { access: seen, .. } = &self.events[read].action else { return None };
        self.creation(1)?;
        self.events.iter().position(|it| {
            matches!(&it.action, Action::Write { access, position }
                if access.address == seen.address && !access.freed && *position == self.position(read) + 1)
        })
    }

    fn creation(&self, thread: usize) -> Option<usize> {
        self.events
            .iter()
            .position(|it| matches!(it.action, Action::Spawn { thread: child } if child == thread))
    }

    /// By event, whether it is one of `ends` or leads to one. No instruction is cut in two.
    fn past(&self, mut ends: Vec<usize>) -> Vec<bool> {
        let (events, mut kept) = (&self.events, vec![false; self.events.len()]);
        while let Some(index) = ends.pop() {
            if std::mem::replace(&mut kept[index], true) {
                continue;
            }
            let thread = events[index].thread;
            let before = index.checked_sub(1).filter(|&it| events[it].thread == thread);
            ends.extend(before.or_else(|| self.creation(thread)));
            ends.extend(self.source(index));
            if let Action::Join { thread } = events[index].action {
                ends.extend(events.iter().rposition(|it| it.thread == thread).or(self.creation(thread)));
            }
            let goes_on = events.get(index + 1).filter(|it| it.thread == thread).is_some_and(|next| {
                match &next.action {
                    Action::Read { access, .. } => access.continues,
                    Action::Write { access, .. } => access.continues || access.form != Form::Ordinary,
                    _ => false,
                }
            });
            ends.extend(goes_on.then_some(index + 1));
        }
        kept
    }

    fn retain(&mut self, kept: &[bool]) {
        let numbers = kept
            .iter()
            .scan(0, |next, &it| Some(std::mem::replace(next, *next + usize::from(it))))
            .collect_vec();
        let renumber = |index: &mut usize| *index = numbers[*index];
        let mut flags = kept.iter();
        self.events.retain(|_| flags.next() == Some(&true));
        let mut writes = Vec::new();
        for event in &mut self.events {
            [&mut event.address_from, &mut event.data_from, &mut event.control_from]
                .into_iter()
                .flatten()
                .for_each(renumber);
            match &mut event.action {
                Action::Read { from, .. } => from.iter_mut().for_each(renumber),
                Action::Write { access, position } => writes.push((access.address, position)),
                _ => {}
            }
        }
        writes.sort();
        for cell in writes.chunk_by_mut(|a, b| a.0 == b.0) {
            cell.iter_mut().zip(1..).for_each(|((_, position), place)| **position = place);
        }
        match &mut self.failure {
            Failure::Race { first, second } => [first, second].into_iter().for_each(renumber),
            Failure::Crash { event, .. } => event.iter_mut().for_each(renumber),
            Failure::Hang { .. } | Failure::Forbidden { .. } => {}
        }
    }
}
