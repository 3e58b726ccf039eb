//! Whether the threads that have not ended wait for ever.

use smallvec::SmallVec;

use super::search::{Search, State, Thread};
use super::tree::{NodeId, Step};
use crate::engines::cpu::{Action, CellId, Choice, Datum, ThreadId};
use crate::program::Chance;

/// A thread that waits for ever, and where the turn that it repeats starts.
#[derive(Clone, Copy)]
pub(super) struct Stuck {
    pub thread: ThreadId,
    pub head: Option<NodeId>,
}

/// A thread's own writes, over the final values.
type Overlay = SmallVec<[(CellId, Datum); 4]>;

/// The cells of the turns that all the threads repeat.
#[derive(Default)]
struct Touched {
    read: SmallVec<[CellId; 8]>,
    /// Threads take turns to write their own values there. That frees none of them unless one reads it.
    disputed: SmallVec<[CellId; 2]>,
}

impl Search<'_, '_> {
    /// The unfinished threads, if none of them can ever go on.
    pub(super) fn all_stuck(&mut self) -> Option<SmallVec<[Stuck; 8]>> {
        let (mut stuck, mut touched) = (SmallVec::new(), Touched::default());
        for thread in 0..self.threads.len() {
            let Thread { node, state } = self.threads[thread];
            match state {
                State::Absent | State::Ended(_) => {}
                State::Ready => stuck.push(Stuck { thread, head: None }),
                State::Spoilt => return None,
                State::Postponed { .. } | State::Stopped => {
                    let head = self.repeats(
                        (thread, self.tree[node].depth),
                        node,
                        Overlay::new(),
                        SmallVec::new(),
                        &mut touched,
                    )?;
                    stuck.push(Stuck { thread, head });
                    if state != State::Stopped && self.will_time_out(node) {
                        return None;
                    }
                }
            }
        }
        (!touched.disputed.iter().any(|cell| touched.read.contains(cell))).then_some(stuck)
    }

    /// Whether the last write to each of these cells is by another thread that has not ended.
    fn are_disputed(&self, overlay: &Overlay, thread: ThreadId) -> bool {
        overlay.iter().filter_map(|&(cell, _)| self.graph.writes(cell).last()).all(|&last| {
            self.graph.is_foreign(last, thread)
                && !matches!(self.threads[self.graph[last].thread()].state, State::Ended(_) | State::Ready)
        })
    }

    /// Whether this read is of a timed wait that was to end otherwise.
    fn will_time_out(&self, node: NodeId) -> bool {
        let path = std::iter::successors(Some(node), |&it| Some(self.tree[it].parent))
            .take(self.tree[node].depth as usize);
        let mut own =
            path.take_while(|&it| self.tree[self.tree[it].parent].call_site == self.tree[node].call_site);
        let is_timed = |it: &NodeId| {
            matches!(
                self.tree[self.tree[*it].parent].step,
                Step::Act(Action::Choose(Choice::Spurious(Chance::Timeout)))
            )
        };
        own.find(is_timed).is_some_and(|it| self.tree[it].answer.bits == 0)
    }

    /// Runs a thread alone from `node`, on the final values and with nothing spurious. If it repeats a turn that
    /// started by this `depth`, and leaves memory as it is, that gives the turn's start.
    fn repeats(
        &mut self,
        (thread, depth): (ThreadId, u32),
        mut node: NodeId,
        mut overlay: Overlay,
        mut heads: SmallVec<[NodeId; 2]>,
        touched: &mut Touched,
    ) -> Option<Option<NodeId>> {
        loop {
            node = match self.tree[node].step {
                Step::Act(Action::Read(read)) => {
                    touched.read.push(read.piece.cell);
                    let own =
                        overlay.iter().rfind(|(cell, _)| *cell == read.piece.cell).map(|(_, datum)| *datum);
                    let datum = own.unwrap_or_else(|| self.graph.final_value(read.piece.cell));
                    (!datum.life.is_freed()).then(|| self.tree.child(node, datum))?
                }
                Step::Act(Action::Write(write)) => {
                    overlay.retain(|(cell, _)| *cell != write.piece.cell);
                    overlay.extend(
                        (write.datum != self.graph.final_value(write.piece.cell))
                            .then_some((write.piece.cell, write.datum)),
                    );
                    self.tree.next(node)
                }
                Step::Act(Action::Fence(_) | Action::Choose(Choice::Pretence)) => self.tree.next(node),
                Step::Act(Action::Choose(Choice::Spurious(chance))) => {
                    self.tree.child(node, u64::from(chance == Chance::Timeout).into())
                }
                Step::Act(Action::Choose(Choice::Among(count))) => {
                    for answer in 1..count {
                        let other = self.tree.child(node, answer.into());
                        self.repeats((thread, depth), other, overlay.clone(), heads.clone(), touched)?;
                    }
                    self.tree.next(node)
                }
                Step::Act(Action::Loops) => {
                    return (self.tree[node].depth <= depth + 1 && overlay.is_empty()).then_some(None);
                }
                Step::Idle { head, .. }
                    if self.tree[head].depth <= depth && self.are_disputed(&overlay, thread) =>
                {
                    touched.disputed.extend(overlay.drain(..).map(|(cell, _)| cell));
                    if heads.contains(&head) {
                        return Some(Some(head));
                    }
                    heads.push(head);
                    head
                }
                _ => return None,
            };
        }
    }
}
