//! Tells a broken run as a [`Trace`], by giving its threads the same answers again, with notes.

use std::collections::BTreeMap;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reordering;
use super::excerpt::{Excerpt, excerpt};
use super::hang::Stuck;
use super::history::{History, Index, Piece};
use super::log::{self, Deed, Kind};
use super::run::{Ending, Ran, begin};
use crate::base::arch::MemoryModel;
use crate::engines::cpu::{
    self, Calls, Choice, Crash, Dependencies, FIRST_WRITE, Form, HEADER_BYTES, Note, Ordinal, Runner,
    ThreadId, View, Views, World,
};
use crate::engines::unfold::{Access, Action, Awaited, Block, Event, Failure, Strand, Task, Trace, Waiter};
use crate::program::Fence;
use crate::program::execution::EventIndex;

/// How many of the cells that a thread waits on are named.
const MOST_AWAITED: usize = 4;
/// An address this far past a block may be an overrun of it.
const NEAR: u64 = 4096;

pub(super) struct Told {
    pub trace: Trace,
    pub needed: Vec<Reordering>,
    pub unexamined: usize,
    pub is_excerpt: bool,
}

/// One thread, while it is run again. Its events name others by their entries so far.
struct Actor {
    runner: Runner,
    action: cpu::Action,
    dependencies: Dependencies,
    function: u64,
    /// Each with its entry and its piece, if it has them.
    events: Vec<(Option<Index>, Option<Piece>, Event)>,
    /// The address that it crashes on.
    dangling: Option<u64>,
}

struct Teller<'t, 'a> {
    world: &'t mut World<'a>,
    history: &'t History<'t>,
    excerpt: &'t Excerpt,
    /// By thread, its ordinals that are kept, and their entries.
    places: FxHashMap<ThreadId, (Vec<Ordinal>, Vec<Index>)>,
    actors: BTreeMap<ThreadId, Actor>,
    blocks: BTreeMap<u64, Block>,
    strays: Option<ThreadId>,
}

/// None unless the run, which has kept its log, is broken.
pub(super) fn tell<'a>(world: &mut World<'a>, task: Task<'a>, ran: &Ran) -> Option<Told> {
    let stuck = if let Ending::Hang(stuck) = &ran.ending { &stuck[..] } else { &[] };
    let turns = stuck.iter().map(|it| turn(&ran.log, it)).collect_vec();
    let last_write = (ran.log.len() as Index)
        .checked_sub(1)
        .filter(|_| matches!(ran.ending, Ending::Crash { is_overtaking: true, .. }));
    let wanted = turns.iter().flatten().copied().chain(last_write).collect_vec();
    let addresses = wanted.iter().filter_map(|&it| Some(ran.log[it as usize].access()?.address));
    let initial = task.threads().into_iter().flat_map(|it| &it.initial).map(|it| it.0);
    let named: FxHashSet<u64> = addresses.chain(initial).map(|address| address & !7).collect();
    let history = &History::new(&ran.log, &named);
    let pieces = wanted.iter().flat_map(|&index| history.pieces(index));
    let last_writes = pieces.filter_map(|&piece| history.values(piece).last()?.write).collect_vec();
    let excerpt = &excerpt(history, [wanted, last_writes].concat());

    let mut choices = ran.first_choices.iter().copied();
    let runners = begin(world, task, Views::default(), |_| choices.next())?;
    let (actors, blocks) = (BTreeMap::new(), BTreeMap::new());
    let mut teller =
        Teller { world, history, excerpt, places: places(history, excerpt), actors, blocks, strays: None };
    runners.into_iter().enumerate().for_each(|(thread, runner)| teller.add(thread, runner));
    let notes = std::mem::take(&mut teller.world.prologue_notes);
    teller.note(0, notes);
    (0..ran.log.len() as Index).for_each(|index| teller.replay(index));
    teller.finish(&ran.ending, &turns)
}

/// The reads of the turn that a thread repeats, with those of its own stack last.
fn turn(log: &[log::Entry], stuck: &Stuck) -> Vec<Index> {
    let own = (0..log.len() as Index).zip(log).rev().filter(|(_, entry)| entry.thread() == stuck.thread);
    let accesses =
        own.take(stuck.turn as usize).filter_map(|(index, it)| Some((index, it.access()?))).collect_vec();
    let is_written = |address| accesses.iter().any(|(_, it)| it.kind != Kind::Read && it.address == address);
    let is_local = |address| cpu::owner(address) == Some(stuck.thread);
    let reads = accesses.iter().rev().filter(|(_, it)| it.kind == Kind::Read).unique_by(|(_, it)| it.address);
    let reads = reads.filter(|(_, it)| !(is_local(it.address) && is_written(it.address)));
    reads.sorted_by_key(|(_, it)| is_local(it.address)).take(MOST_AWAITED).map(|it| it.0).collect()
}

fn places(history: &History, excerpt: &Excerpt) -> FxHashMap<ThreadId, (Vec<Ordinal>, Vec<Index>)> {
    let (mut counts, mut kept) = (FxHashMap::<_, Ordinal>::default(), Vec::new());
    for (index, entry) in (0..).zip(history.log) {
        let Some(writes) = entry.is_write() else { continue };
        let count = counts.entry((entry.thread, writes)).or_insert(if writes { FIRST_WRITE } else { 0 });
        kept.extend(excerpt.kept.contains(&index).then_some((entry.thread(), (*count, index))));
        *count += 1;
    }
    kept.into_iter()
        .sorted()
        .into_group_map()
        .into_iter()
        .map(|(thread, it)| (thread, it.into_iter().unzip()))
        .collect()
}

impl Teller<'_, '_> {
    fn add(&mut self, thread: ThreadId, runner: Runner) {
        let (function, action, dependencies) =
            (runner.function(self.world), cpu::Action::Loops, Dependencies::default());
        self.actors.insert(
            thread,
            Actor { runner, action, dependencies, function, events: Vec::new(), dangling: None },
        );
        self.advance(thread, None);
    }

    fn advance(&mut self, thread: ThreadId, answer: Option<u64>) {
        let Some(actor) = self.actors.get_mut(&thread) else { return };
        self.world.views.keep(self.places.get(&thread).map_or(&[], |it| &it.0));
        self.world.notes = Some(Vec::new());
        answer.into_iter().for_each(|answer| actor.runner.answer(answer.into()));
        (actor.action, actor.dependencies) =
            (actor.runner.advance(self.world).action, self.world.dependencies);
        let notes = self.world.notes.take().unwrap_or_default();
        self.note(thread, notes);
    }

    fn note(&mut self, thread: ThreadId, notes: Vec<Note>) {
        let Some(actor) = self.actors.get_mut(&thread) else { return };
        for note in notes {
            match note {
                Note::Fence(fence, calls) => actor.aside(thread, calls, Action::Fence(fence)),
                Note::FailedStoreExclusive(calls) => actor.aside(thread, calls, Action::FailedStoreExclusive),
                Note::Allocated(addresses, calls) => {
                    self.blocks.insert(
                        addresses.start,
                        Block { addresses, allocated: (thread, calls), freed: None },
                    );
                }
                Note::Freed(start, calls) => {
                    _ = self.blocks.entry(start).and_modify(|it| it.freed = Some((thread, calls)))
                }
                Note::Dangling(address) => actor.dangling = Some(address),
            }
        }
    }

    fn replay(&mut self, index: Index) {
        let entry = *self.history.entry(index);
        let thread = entry.thread();
        if !self.actors.get(&thread).is_some_and(|actor| is_same(self.world, &actor.action, &entry.deed)) {
            self.strays.get_or_insert(thread);
            return;
        }
        let is_locked = entry.access().is_some_and(|it| it.kind == Kind::Write && it.form != Form::Ordinary);
        if self.excerpt.kept.contains(&index) {
            let events = self.events(index);
            self.actors.entry(thread).and_modify(|actor| actor.events.extend(events));
        } else if is_locked && self.world.model == MemoryModel::Tso {
            // A locked instruction on the stack is x86's usual full fence.
            let calls = self.actors[&thread].runner.calls(self.world);
            self.note(thread, vec![Note::Fence(Fence::FULL, calls)]);
        }
        if let Deed::Spawn(child) = entry.deed {
            self.add(child, self.actors[&thread].runner.child(self.world, child));
        }
        self.advance(thread, entry.answer());
    }

    /// Those of the entry that its thread has stopped at.
    fn events(&self, index: Index) -> Vec<(Option<Index>, Option<Piece>, Event)> {
        let (entry, world) = (self.history.entry(index), &*self.world);
        let (thread, actor) = (entry.thread(), &self.actors[&entry.thread()]);
        let (runner, library) = (&actor.runner, actor.runner.library(world));
        let event = |action| Event {
            frames: runner.frames(world),
            calls_made: runner.calls_made(),
            library: library.clone(),
            ..bare(thread, runner.calls(world), action)
        };
        let whole = |action| vec![(Some(index), None, event(action))];
        let access = match (entry.deed, &actor.action) {
            (Deed::Access(access), _) => access,
            (Deed::Choice(answer), &cpu::Action::Choose(Choice::Spurious(chance))) => {
                return whole(Action::Spurious { chance, happens: answer != 0 });
            }
            (Deed::Spawn(thread), _) => return whole(Action::Spawn { thread }),
            (Deed::Join { thread, .. }, _) => return whole(Action::Join { thread }),
            (Deed::Choice(_) | Deed::Retry, _) => return Vec::new(),
        };
        let partner = self.history.partners.get(&index);
        let order = match &actor.action {
            cpu::Action::Read(read) if partner.is_none() => read.failure,
            _ => access.order,
        };
        let is_kept = |index: &Index| self.excerpt.kept.contains(index);
        let form = if partner.is_none_or(is_kept) { access.form } else { Form::Ordinary };
        let from = |view: View| {
            let places = world.views.before(view, access.kind != Kind::Read).iter();
            places.map(|place| self.places[&thread].1[place as usize] as usize).collect_vec()
        };
        let Dependencies { address, data, control } = actor.dependencies;
        let piece = |(number, &piece): (usize, &Piece)| {
            let lane = &self.history.lanes[piece.lane as usize];
            let told = Access {
                address: lane.address,
                width: lane.width,
                value: lane.width.cut(access.bits >> (8 * (lane.address - access.address))),
                freed: access.kind == Kind::Free,
                order,
                form,
                continues: number > 0 || (access.continues && is_kept(&(index - 1))),
            };
            let action = match access.kind {
                Kind::Read => Action::Read { access: told, from: None },
                Kind::Write | Kind::Free => Action::Write { access: told, position: 0 },
            };
            let (address_from, data_from, control_from) = (from(address), from(data), from(control));
            (Some(index), Some(piece), Event { address_from, data_from, control_from, ..event(action) })
        };
        self.history.pieces(index).iter().enumerate().map(piece).collect()
    }

    fn finish(self, ending: &Ending, turns: &[Vec<Index>]) -> Option<Told> {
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

impl Actor {
    /// Adds an event that has no entry, unless there has been one like it since the last that has.
    fn aside(&mut self, thread: ThreadId, calls: Calls, action: Action) {
        let is_like = |other: &Action| match (other, &action) {
            (Action::Fence(a), Action::Fence(b)) => a == b,
            (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
        };
        if !self.events.iter().rev().take_while(|it| it.0.is_none()).any(|it| is_like(&it.2.action)) {
            self.events.push((None, None, bare(thread, calls, action)));
        }
    }
}

fn bare(thread: ThreadId, calls: Calls, action: Action) -> Event {
    let (frames, address_from, data_from, control_from) = Default::default();
    Event {
        thread,
        calls,
        frames,
        calls_made: 0,
        library: None,
        action,
        address_from,
        data_from,
        control_from,
    }
}

/// Whether a thread that is run again does what the log has.
fn is_same(world: &World, action: &cpu::Action, deed: &Deed) -> bool {
    let address = action.piece().map(|piece| world.cells()[piece.cell as usize].address);
    match (action, deed) {
        (cpu::Action::Write(write), Deed::Access(it)) if write.datum.life.is_freed() => it.kind == Kind::Free,
        (cpu::Action::Write(write), Deed::Access(it)) => {
            (Kind::Write, address, write.datum.bits) == (it.kind, Some(it.address), it.bits)
        }
        (cpu::Action::Read(_), Deed::Access(it)) => (Kind::Read, address) == (it.kind, Some(it.address)),
        (cpu::Action::Spawn { thread: a, .. }, Deed::Spawn(b))
        | (cpu::Action::Join { thread: a }, Deed::Join { thread: b, .. }) => a == b,
        (cpu::Action::Choose(_), Deed::Choice(_)) | (cpu::Action::Blocked { .. }, Deed::Retry) => true,
        _ => false,
    }
}
