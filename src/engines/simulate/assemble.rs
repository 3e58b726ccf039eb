//! Puts the events that were told of each thread together as one [`Trace`], with its failure.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::FxHashSet;

use super::Reordering;
use super::ending::Ending;
use super::excerpt::Excerpt;
use super::hang::Stuck;
use super::history::{Index, Piece};
use super::tell::{Actor, Teller, Told};
use crate::engines::cpu::{Calls, Crash, HEADER_BYTES, ThreadId};
use crate::engines::unfold::{Access, Action, Awaited, Block, Event, Failure, Strand, Trace, Waiter};
use crate::program::execution::EventIndex;

/// An address this far past a block may be an overrun of it.
const NEAR: u64 = 4096;

impl Teller<'_, '_> {
    /// `turns` has the reads that each waiting thread repeats.
    pub(super) fn finish(self, ending: &Ending, turns: &[Vec<Index>]) -> Option<Told> {
        let number = |thread: ThreadId| self.actors.range(..thread).count();
        let all = self.actors.values().flat_map(|actor| &actor.events).collect_vec();
        let by_entry = all.iter().enumerate().filter_map(|(at, it)| Some((it.0?, at))).into_group_map();
        let of = |index: Index| by_entry.get(&index).map_or(&[][..], Vec::as_slice);
        let is_write = |at: &usize| matches!(all[*at].2.action, Action::Write { .. });
        let pieces = (0..all.len()).filter(is_write).filter_map(|at| Some((all[at].1?, at)));
        let writes: BTreeMap<(u32, u32), EventIndex> =
            pieces.map(|(it, at)| ((it.lane, it.position), at)).collect();
        let place = |&(index, piece, ref event): &(Option<Index>, Option<Piece>, Event)| {
            let mut event = Event { thread: number(event.thread), ..event.clone() };
            for from in [&mut event.address_from, &mut event.data_from, &mut event.control_from] {
                let pieces = from.iter().flat_map(|&index| of(index as Index));
                *from = pieces.copied().filter(|&at| all[at].1.is_some()).collect();
            }
            match (&mut event.action, piece.map(|it| (it.lane, it.position))) {
                (Action::Read { from, access }, Some(piece)) => {
                    *from = writes.get(&piece).copied();
                    let seen = from
                        .and_then(|it| all[it].2.access())
                        .filter(|_| index.is_some_and(|it| self.history.is_blind(it)));
                    access.value = seen.map_or(access.value, |it| it.value);
                }
                (Action::Write { position, .. }, Some(piece)) => {
                    *position = writes.range((piece.0, 0)..=piece).count()
                }
                (Action::Spawn { thread } | Action::Join { thread }, _) => *thread = number(*thread),
                _ => {}
            }
            event
        };
        let events = all.iter().copied().map(place).collect_vec();

        let waiter = |(stuck, turn): (&Stuck, &Vec<Index>)| {
            let last = |&read: &EventIndex| {
                let lane = all[read].1?.lane;
                let write =
                    writes.range((lane, 0)..(lane + 1, 0)).next_back().map_or(read, |(_, &write)| write);
                Some(Access { value: events[write].access()?.value, ..events[read].access()?.clone() })
            };
            let cells = turn.iter().flat_map(|&index| of(index)).filter_map(last).collect();
            let (runner, first) =
                (&self.actors[&stuck.thread].runner, turn.first().and_then(|&it| of(it).first()));
            let (calls, library) = match first {
                Some(&read) => (events[read].calls.clone(), events[read].library.clone()),
                None => (runner.calls(self.world), runner.library(self.world)),
            };
            let awaited = stuck.joins.map_or(Awaited::Cells(cells), |it| Awaited::Thread(number(it)));
            Waiter { thread: number(stuck.thread), calls, library, turn_events: 0, awaited, stall: None }
        };
        let failure = match ending {
            Ending::Crash { thread, crash, is_overtaking, .. } => {
                let actor = self.actors.get(thread)?;
                let event = of((self.history.log.len() as Index).wrapping_sub(1))
                    .first()
                    .copied()
                    .filter(|_| *is_overtaking);
                let wanted = actor.action.piece().filter(|_| *crash == Crash::DeadStack);
                let address =
                    wanted.map(|it| self.world.cells()[it.cell as usize].address).or(actor.dangling);
                Failure::Crash {
                    thread: number(*thread),
                    calls: event
                        .map_or_else(|| actor.runner.calls(self.world), |it| events[it].calls.clone()),
                    crash: crash.clone(),
                    event,
                    address: event.and_then(|it| Some(events[it].access()?.address)).or(address),
                }
            }
            Ending::Hang(stuck) => Failure::Hang { waiting: stuck.iter().zip(turns).map(waiter).collect() },
            Ending::Forbidden(outcome) => Failure::Forbidden { outcome: outcome.clone() },
            Ending::Finished(_) | Ending::Rejected | Ending::Cut(_) => return None,
        };
        let strand = |(&thread, actor): (&ThreadId, &Actor)| {
            let ((stack, thread_local), process) =
                (actor.runner.areas(self.world), self.world.births()[thread].process);
            Strand {
                function: actor.function,
                is_process: thread != 0 && process == thread,
                stack,
                thread_local,
            }
        };
        let first = |index: Index| of(index).first().copied();
        let reordering = |&(index, overtaken): &(Index, Option<Index>)| {
            Some(Reordering { event: first(index)?, overtaken: overtaken.and_then(first) })
        };
        let trace = Trace {
            threads: self.actors.iter().map(strand).collect(),
            blocks: self.blocks(&events, &failure, &number),
            events,
            failure,
            output: String::from_utf8_lossy(&self.world.output).into_owned(),
            strays: self.strays.map(number),
        };
        let Excerpt { ref needed, unexamined, is_whole, .. } = *self.excerpt;
        Some(Told {
            trace,
            needed: needed.iter().filter_map(reordering).collect(),
            unexamined,
            is_excerpt: !is_whole,
        })
    }

    /// All of a short run's, and of a long one's those that its trace has an address of.
    fn blocks(&self, events: &[Event], failure: &Failure, number: &dyn Fn(ThreadId) -> usize) -> Vec<Block> {
        let faulty = match *failure {
            Failure::Crash { crash: Crash::Wild { address }, .. } => Some(address),
            Failure::Crash { address, .. } => address,
            _ => None,
        };
        let addresses =
            events.iter().filter_map(Event::access).flat_map(|it| [it.address, it.value]).chain(faulty);
        let near = addresses.filter_map(|address| {
            let (start, block) = self.blocks.range(..=address.saturating_add(HEADER_BYTES)).next_back()?;
            (address < block.addresses.end + NEAR).then_some(*start)
        });
        let near: FxHashSet<u64> = near.collect();
        let renumbered = |(thread, calls): &(ThreadId, Calls)| (number(*thread), calls.clone());
        let blocks =
            self.blocks.values().filter(|it| self.excerpt.is_whole || near.contains(&it.addresses.start));
        blocks
            .map(|it| Block {
                allocated: renumbered(&it.allocated),
                freed: it.freed.as_ref().map(renumbered),
                ..it.clone()
            })
            .collect()
    }
}
