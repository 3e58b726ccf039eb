//! Gives up a branch once no write is left that could justify one of its guesses.
//!
//! `docs/machine-code.md` says why the search learns nothing there that it needs.

use smallvec::SmallVec;

use super::graph::{EventId, NONE};
use super::search::{Search, State, Thread};
use super::tree::Step;
use crate::engines::cpu::{Action, ThreadId};

impl Search<'_, '_> {
    /// Whether there is an open guess on which every write to come will depend, as does each that has had its value.
    pub(super) fn has_hopeless_guess(&mut self) -> bool {
        let guesses = self.guessed.iter().map(|&(guess, _)| guess);
        let mut hopeless: SmallVec<[EventId; 8]> =
            guesses.filter(|&guess| self.graph[guess].source == NONE).collect();
        for thread in 0..self.threads.len() {
            if !hopeless.is_empty() && self.find_past_of_writes(thread) {
                hopeless.retain(|guess| self.ancestors.contains(*guess));
            }
        }
        hopeless.into_iter().any(|guess| !self.was_written_without(guess))
    }

    /// Finds some of what all the later writes of a thread will depend on. It is false if it makes no more.
    fn find_past_of_writes(&mut self, thread: ThreadId) -> bool {
        let (mut pasts, mut next) = (SmallVec::<[_; 4]>::new(), thread);
        // What a thread writes after a join follows all that the other does, and threads may join in a circle.
        while !pasts.iter().any(|&(known, _)| known == next) {
            let Thread { node, state } = self.threads[next];
            match state {
                State::Stopped | State::Spoilt => return false,
                State::Absent | State::Ended(_) if next == thread => return false,
                State::Absent => break,
                State::Ended(exit) => {
                    pasts.push((next, self.graph[exit].before));
                    break;
                }
                State::Ready | State::Postponed { .. } => pasts.push((next, self.tree[node].before_writes)),
            }
            match self.tree[node].step {
                Step::Act(Action::Join { thread }) if thread < self.threads.len() => next = thread,
                _ => break,
            }
        }
        self.ancestors.of_views(&self.graph, &self.tree.world, &pasts);
        true
    }

    /// Whether a later write has the guess's value, and does not depend on it. That need not have justified it: this
    /// branch may only stand in for one in which it does.
    fn was_written_without(&mut self, guess: EventId) -> bool {
        let (graph, read) = (&self.graph, &self.graph[guess]);
        let mut writes = graph.writes(read.cell).iter().filter(|&&write| {
            write > guess
                && graph.is_foreign(write, read.thread())
                && graph[write].datum.serves_for(read.datum)
        });
        writes.any(|&write| {
            self.ancestors.of_views(graph, &self.tree.world, &[(graph[write].thread(), graph[write].before)]);
            !self.ancestors.contains(guess)
        })
    }
}
