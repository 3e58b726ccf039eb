//! The ways in which emitted code does less than the standard mapping, and the execution with some made good.

use itertools::Itertools;

use super::pairing::Pair;
use crate::engines::unfold::{Action, Awaited, Failure, Form, Trace};
use crate::judge::explain::traced::spot;
use crate::program::execution::EventIndex;
use crate::program::{Fence, Op, Order, Program};

/// Those that only weaken the ordering come first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    NoFence(Fence),
    /// The orders that its read and its write should have.
    Weaker(Order, Order),
    /// An update's result goes to Arm's zero register.
    NoResult,
    /// What the standard mapping makes an update is only a store.
    OnlyStore,
    OnlyLoad,
    /// An update is a load and a separate store.
    Split,
    Deleted,
    /// A load is not repeated in the loop that waits on it.
    Hoisted,
    /// It comes after the access of a later pair.
    Moved {
        past: usize,
    },
}

#[derive(Clone, Copy)]
pub(super) struct Lapse {
    /// An index into the pairs.
    pub pair: usize,
    pub kind: Kind,
}

/// The pairs of all threads, one thread after another.
pub(super) struct Paired<'a> {
    pub trace: &'a Trace,
    pub standard: &'a Program,
    pub pairs: Vec<Pair>,
}

impl Paired<'_> {
    pub(super) fn lapses(&self) -> Vec<Lapse> {
        let lapse = |pair| Some(Lapse { pair, kind: self.lapse(pair).or_else(|| self.moved(pair))? });
        (0..self.pairs.len()).filter_map(lapse).collect()
    }

    /// The pairs after one in its thread.
    fn later(&self, index: usize) -> impl Iterator<Item = (usize, &Pair)> {
        let thread = self.pairs[index].thread;
        self.pairs.iter().enumerate().skip(index + 1).take_while(move |(_, it)| it.thread == thread)
    }

    /// The first event of the next operation that has any.
    fn next_event(&self, index: usize) -> Option<EventIndex> {
        self.later(index).find_map(|(_, it)| it.first())
    }

    /// The fences that were emitted where a pair is.
    pub(super) fn fences_at(&self, index: usize) -> impl Iterator<Item = (EventIndex, Fence)> {
        let (thread, events) = (self.pairs[index].thread, &self.trace.events);
        let earlier = self.pairs[..index].iter().rev().take_while(|it| it.thread == thread);
        let start = earlier.filter_map(Pair::last).next().unwrap_or(0);
        (start..self.next_event(index).unwrap_or(events.len())).filter_map(move |it| {
            match events[it].action {
                Action::Fence(fence) if events[it].thread == thread => Some((it, fence)),
                _ => None,
            }
        })
    }

    fn lapse(&self, index: usize) -> Option<Kind> {
        let pair = &self.pairs[index];
        let op = self.standard.threads[pair.thread].code[pair.pc].op;
        if let Op::Fence(fence) = op {
            let is_there = self.fences_at(index).any(|(_, it)| it == fence || it == Fence::FULL);
            return (!is_there).then_some(Kind::NoFence(fence));
        }
        let [read, write] = [pair.read, pair.write].map(|it| self.trace.events[it?].access());
        let wanted = match (op, read, write) {
            (Op::Load { .. }, None, None) if self.spins_on_nothing(index) => return Some(Kind::Hoisted),
            (_, None, None) => return Some(Kind::Deleted),
            (Op::Rmw { .. }, None, Some(write)) if write.form == Form::Ordinary => {
                return Some(Kind::OnlyStore);
            }
            (Op::Rmw { .. }, Some(_), None) => return Some(Kind::OnlyLoad),
            (_, Some(_), Some(write)) if write.form == Form::Ordinary => return Some(Kind::Split),
            (Op::Rmw { dst: Some(_), .. } | Op::Cas { dst: Some(_), .. }, Some(read), _)
                if read.form == Form::AmoWithoutResult =>
            {
                return Some(Kind::NoResult);
            }
            (Op::Cas { failure, .. }, _, None) => (failure, failure),
            (Op::Rmw { order, form, .. } | Op::Cas { order, form, .. }, ..) => form.halves(order),
            (Op::Load { order, .. } | Op::Store { order, .. }, ..) => (order, order),
            _ => return None,
        };
        let lacks = |has: Order, wanted: Order| {
            (wanted.acquires() && (!has.acquires() || (has == Order::AcquirePc && wanted != has)))
                || (wanted.releases() && !has.releases())
        };
        (read.is_some_and(|it| lacks(it.order, wanted.0))
            || write.is_some_and(|it| lacks(it.order, wanted.1)))
        .then_some(Kind::Weaker(wanted.0, wanted.1))
    }

    fn spins_on_nothing(&self, index: usize) -> bool {
        self.next_event(index).is_none() && spins_on_nothing(self.trace, self.pairs[index].thread)
    }

    fn moved(&self, index: usize) -> Option<Kind> {
        let own = self.pairs[index].first()?;
        let (past, _) = self.later(index).filter(|(_, it)| it.first().is_some_and(|it| it < own)).last()?;
        Some(Kind::Moved { past })
    }

    /// The same execution, with the ordering that these lapses lose. An update that is gone is stood in for by a
    /// full fence, and what was moved stays where it is.
    pub(super) fn made_good(&self, lapses: &[Lapse]) -> Trace {
        let (mut trace, mut fences) = (self.trace.clone(), Vec::new());
        for &Lapse { pair: index, kind } in lapses {
            let pair = &self.pairs[index];
            for (event, is_write) in [(pair.read, false), (pair.write, true)] {
                let action = event.map(|it| &mut trace.events[it].action);
                let Some(Action::Read { access, .. } | Action::Write { access, .. }) = action else {
                    continue;
                };
                match kind {
                    Kind::Weaker(read, write) => {
                        access.order = access.order.join(if is_write { write } else { read })
                    }
                    Kind::NoResult => access.form = Form::Amo,
                    _ => {}
                }
            }
            let fence = match kind {
                Kind::NoFence(fence) => Some(fence),
                Kind::OnlyStore | Kind::OnlyLoad | Kind::Split => Some(Fence::FULL),
                Kind::Deleted if matches!(pair.source, Some(Op::Rmw { .. })) => Some(Fence::FULL),
                _ => None,
            };
            fences.extend(self.next_event(index).zip(fence));
        }
        for (before, fence) in fences.into_iter().sorted_by_key(|(before, _)| *before).rev() {
            spot::insert(&mut trace, before, fence);
        }
        trace
    }
}

/// Whether a thread is in a loop for ever that reads no shared memory.
pub(super) fn spins_on_nothing(trace: &Trace, thread: usize) -> bool {
    let Failure::Hang { waiting } = &trace.failure else { return false };
    waiting
        .iter()
        .any(|it| it.thread == thread && matches!(&it.awaited, Awaited::Cells(cells) if cells.is_empty()))
}
