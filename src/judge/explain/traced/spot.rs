//! Where in machine code a change goes, and what it does to the code and to one execution of it.

use itertools::Itertools;

use super::examined::Examined;
use crate::engines::unfold::{Action, Event, Failure, Form, Job, Trace};
use crate::judge::explain::chain::Link;
use crate::judge::explain::edit::{Edit, machine_fence, with_order};
use crate::program::execution::EventIndex;
use crate::program::{Fence, Op, Operand, Order};
use crate::translate::asm;

/// An access, and the instruction that makes it or the call that leads to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Spot {
    pub event: EventIndex,
    /// The first event that `address` leads to this time.
    first: EventIndex,
    pub address: u64,
}

impl Spot {
    /// The two ends of a link. The later is in the user's own code, unless both are in one call from there.
    pub(super) fn ends(
        examined: &Examined,
        link: &Link,
        is_own: &dyn Fn(u64) -> bool,
    ) -> Option<(Spot, Spot)> {
        let events = &examined.trace.events;
        let own = |event: EventIndex| {
            let inner = usize::from(events[event].library.is_some());
            events[event].calls.iter().position(|&address| is_own(address)).unwrap_or(inner)
        };
        let (earlier, later) = (&events[link.from].calls, &events[link.to].calls);
        let common = earlier.iter().rev().zip(later.iter().rev()).take_while(|(a, b)| a == b).count();
        let depth = (later.len() - common).checked_sub(1).map_or(own(link.to), |it| it.min(own(link.to)));
        let spots = (
            Spot::at(examined, link.from, own(link.from), 0)?,
            Spot::at(examined, link.to, depth, link.from + 1)?,
        );
        Some(spots)
    }

    /// Through the call that is `depth` out from the access, and starting no earlier than `floor`.
    fn at(examined: &Examined, event: EventIndex, depth: usize, floor: EventIndex) -> Option<Spot> {
        let (events, pcs) = (&examined.trace.events, &examined.witness.execution.events);
        let earlier = (floor..=event).rev().take_while(|&it| events[it].thread == events[event].thread);
        let outer = events[event].calls.get(depth..)?;
        let is_exclusive =
            |it: &EventIndex| events[*it].access().is_some_and(|it| it.form == Form::Exclusive);
        let first = match depth {
            0 if events[event].library.is_some() => return None,
            // Nothing may come between an exclusive pair.
            0 if is_exclusive(&event) => {
                earlier.filter(is_exclusive).find(|&it| !examined.story().is_write(it))?
            }
            0 => earlier.take_while(|&it| pcs[it].pc == pcs[event].pc).last()?,
            _ => earlier.take_while(|&it| events[it].calls.ends_with(outer)).last()?,
        };
        let address = if depth == 0 { events[first].calls.first() } else { outer.first() };
        Some(Spot { event, first, address: *address? })
    }

    /// Adds `wanted` to the order of a C atomic that is called from exactly here.
    pub(super) fn strengthen(self, examined: &Examined, wanted: Order) -> Option<Edit<Spot>> {
        order_arguments(&examined.trace.events[self.event], self.address)?;
        let op = examined.story().instruction(self.event).op;
        let order = examined.story().order(self.event).join(wanted);
        (with_order(op, order) != op).then_some(Edit::Strengthen { site: self, order })
    }
}

/// Which arguments of the sanitizer's hook are its order, and its order on failure.
fn order_arguments(event: &Event, call: u64) -> Option<(usize, Option<usize>)> {
    let (bits, operation) = event.library.as_ref()?.strip_prefix("__tsan_atomic")?.split_once('_')?;
    (bits != "128" && event.calls.get(1) == Some(&call) && event.access()?.order != Order::Plain).then(|| {
        match operation {
            "load" => (1, None),
            _ if operation.starts_with("compare_exchange") => (3, Some(4)),
            _ => (2, None),
        }
    })
}

fn fence(job: &Job, order: Order) -> Fence {
    if job.model.is_language() { Fence::Thread(order) } else { machine_fence(job.executable.isa, order).0 }
}

/// What goes before which instruction.
pub(super) fn patches(job: &Job, trace: &Trace, edit: Edit<Spot>) -> Vec<(u64, Op)> {
    let Spot { event, address, .. } = edit.site();
    let Edit::Strengthen { order, .. } = edit else {
        return vec![(address, Op::Fence(fence(job, edit.order())))];
    };
    let Some((success, failure)) = order_arguments(&trace.events[event], address) else { return Vec::new() };
    let set = |argument: usize, order| {
        let number = match order {
            Order::Plain | Order::Relaxed => 0,
            Order::AcquirePc | Order::Acquire => 2,
            Order::ReleasePc | Order::Release => 3,
            Order::AcqRel => 4,
            Order::SeqCst => 5,
        };
        let dst = asm::convention(job.executable.isa).arguments[argument];
        (address, Op::Move { dst, src: Operand::Const(number) })
    };
    let on_failure = if order == Order::SeqCst { order } else { Order::Acquire };
    let failure = failure.filter(|_| order.acquires()).map(|argument| set(argument, on_failure));
    std::iter::once(set(success, order)).chain(failure).collect()
}

/// The same execution with the edits, each made only where its spot is.
pub(super) fn edited(job: &Job, trace: &Trace, edits: &[Edit<Spot>]) -> Trace {
    let mut trace = trace.clone();
    let is_fence = |edit: &&Edit<Spot>| matches!(edit, Edit::Fence { .. });
    for edit in edits.iter().filter(|edit| !is_fence(edit)) {
        let (Spot { event, first, .. }, calls) = (edit.site(), trace.events[edit.site().event].calls.clone());
        let is_update = |it: &Event| it.access().is_some_and(|it| it.form != Form::Ordinary);
        // An update's write comes after its read, and perhaps after a spurious failure that does not happen.
        let end = if is_update(&trace.events[event]) { trace.events.len().min(event + 3) } else { event + 1 };
        for event in trace.events[first..end].iter_mut().filter(|it| it.calls == calls) {
            if let Action::Read { access, .. } | Action::Write { access, .. } = &mut event.action
                && access.order != Order::Plain
            {
                access.order = access.order.join(edit.order());
            }
        }
    }
    for edit in edits.iter().filter(is_fence).sorted_by_key(|edit| edit.site().first).rev() {
        insert(&mut trace, edit.site().first, fence(job, edit.order()));
    }
    trace
}

pub(super) fn insert(trace: &mut Trace, before: EventIndex, fence: Fence) {
    let shift = |index: &mut EventIndex| *index += usize::from(*index >= before);
    for event in &mut trace.events {
        [&mut event.address_from, &mut event.data_from, &mut event.control_from]
            .into_iter()
            .flatten()
            .for_each(shift);
        if let Action::Read { from: Some(write), .. } = &mut event.action {
            shift(write);
        }
    }
    match &mut trace.failure {
        Failure::Race { first, second } => [first, second].into_iter().for_each(shift),
        Failure::Crash { event, .. } => event.iter_mut().for_each(shift),
        Failure::Hang { .. } | Failure::Forbidden { .. } => {}
    }
    let event = Event { action: Action::Fence(fence), library: None, ..trace.events[before].clone() };
    trace.events.insert(before, event);
}
