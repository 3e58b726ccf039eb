//! Tells a broken run as a [`Trace`], by giving its threads the same answers again, with notes.

use std::collections::BTreeMap;

use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Reordering;
use super::ending::Ending;
use super::excerpt::{Excerpt, excerpt};
use super::hang::Stuck;
use super::history::{History, Index, Piece};
use super::log::{self, Deed, Kind};
use super::run::{Ran, begin};
use crate::base::arch::MemoryModel;
use crate::engines::cpu::{
    self, Calls, Choice, Dependencies, FIRST_WRITE, Form, Note, Ordinal, Runner, ThreadId, View, Views, World,
};
use crate::engines::unfold::{Access, Action, Block, Event, Task, Trace};
use crate::program::Fence;

/// How many of the cells that a thread waits on are named.
const MOST_AWAITED: usize = 4;

pub(super) struct Told {
    pub trace: Trace,
    pub needed: Vec<Reordering>,
    pub unexamined: usize,
    pub is_excerpt: bool,
}

/// The events of one thread that are told, and the entry of each.
type Places = (Rc<[Ordinal]>, Vec<Index>);

/// One thread, while it is run again. Its events name others by their entries so far.
pub(super) struct Actor {
    pub runner: Runner,
    pub action: cpu::Action,
    dependencies: Dependencies,
    pub function: u64,
    /// Each with its entry and its piece, if it has them.
    pub events: Vec<(Option<Index>, Option<Piece>, Event)>,
    /// The address that it crashes on.
    pub dangling: Option<u64>,
}

pub(super) struct Teller<'t, 'a> {
    pub world: &'t mut World<'a>,
    pub history: &'t History<'t>,
    pub excerpt: &'t Excerpt,
    /// By thread, its ordinals that are kept, and their entries.
    places: FxHashMap<ThreadId, Places>,
    pub actors: BTreeMap<ThreadId, Actor>,
    pub blocks: BTreeMap<u64, Block>,
    pub strays: Option<ThreadId>,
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

fn places(history: &History, excerpt: &Excerpt) -> FxHashMap<ThreadId, Places> {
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
        .map(|(thread, it)| {
            (thread, (it.iter().map(|it| it.0).collect(), it.iter().map(|it| it.1).collect()))
        })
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
        self.world.views.keep(self.places.get(&thread).map(|it| Rc::clone(&it.0)).unwrap_or_default());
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
