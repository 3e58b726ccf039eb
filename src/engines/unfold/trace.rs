//! Tells a graph as a [`Trace`], by running each of its threads again with notes.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::graph::{EventId, Kind, NONE};
use super::hang::Stuck;
use super::report::{Access, Action, Awaited, Block, Event, Failure, Strand, Trace, Waiter};
use super::search::{Search, State};
use super::tally::FailureKind;
use super::tree::{NodeId, Step};
use crate::engines::cpu::{self, Calls, Choice, Crash, FIRST_WRITE, Note, Runner, ThreadId, View};
use crate::program::findings::FindingKind;
use crate::program::{Chance, Fence, Order};

pub(super) enum Found {
    Crash {
        thread: ThreadId,
        crash: Crash,
        event: Option<EventId>,
    },
    /// The thread failed at `node`, and has gone on.
    Overrun {
        thread: ThreadId,
        crash: Crash,
        node: NodeId,
    },
    Race(EventId, EventId),
    Hang(Vec<Stuck>),
    Forbidden(Vec<u64>),
}

impl Found {
    pub(super) fn kind(&self) -> FailureKind {
        match self {
            Found::Crash { crash, .. } | Found::Overrun { crash, .. } => {
                (FindingKind::Fault, if let Crash::Check(fault) = crash { Some(*fault) } else { None })
            }
            Found::Race(..) => (FindingKind::Race, None),
            Found::Hang(_) => (FindingKind::Hang, None),
            Found::Forbidden(_) => (FindingKind::Forbidden, None),
        }
    }
}

/// One thread, told again.
struct Told {
    /// Each event, with its depth in the tree and its place in the graph. Events are named by the latter so far.
    events: Vec<(u32, EventId, Event)>,
    /// Where it is now.
    runner: Runner,
    function: u64,
    strays: bool,
    /// The freed address that it crashes on.
    dangling: Option<u64>,
}

#[derive(Default)]
struct Asides {
    blocks: Vec<Block>,
    frees: Vec<(u64, (usize, Calls))>,
    /// Each text, after the last event of its thread before it.
    output: Vec<(EventId, Vec<u8>)>,
}

impl Search<'_, '_> {
    pub(super) fn trace(&mut self, found: &Found) -> Trace {
        let present =
            (0..self.threads.len()).filter(|&it| self.threads[it].state != State::Absent).collect_vec();
        let mut asides = Asides::default();
        let tell = |(number, &thread)| self.tell(thread, number, &mut asides);
        let told = present.iter().enumerate().map(tell).collect_vec();
        let renumbered = |thread: ThreadId| present.iter().position(|&it| it == thread).unwrap_or(0);
        let all = told.iter().flat_map(|told| &told.events);
        let indices: FxHashMap<EventId, usize> =
            all.clone().enumerate().map(|(index, (_, id, _))| (*id, index)).collect();
        let index = |id: usize| indices[&(id as EventId)];
        let events = all.map(|(_, _, event)| {
            let mut event = Event { thread: renumbered(event.thread), ..event.clone() };
            for from in [&mut event.address_from, &mut event.data_from, &mut event.control_from] {
                from.iter_mut().for_each(|id| *id = index(*id));
            }
            match &mut event.action {
                Action::Read { from, .. } => *from = from.map(index),
                Action::Spawn { thread } | Action::Join { thread } => *thread = renumbered(*thread),
                _ => {}
            }
            event
        });
        let events = events.collect_vec();
        let failure = match found {
            Found::Overrun { thread, crash, node } => {
                let calls = self.tree.state(*node).calls(&self.tree.world);
                Failure::Crash {
                    thread: renumbered(*thread),
                    calls,
                    crash: crash.clone(),
                    event: None,
                    address: None,
                }
            }
            Found::Crash { thread, crash, event } => {
                let (thread, event) = (renumbered(*thread), event.map(|id| index(id as usize)));
                let calls = event.map_or_else(
                    || told[thread].runner.calls(&self.tree.world),
                    |it| events[it].calls.clone(),
                );
                let address = event.and_then(|it| Some(events[it].access()?.address));
                let address = address.or(told[thread].dangling);
                Failure::Crash { thread, calls, crash: crash.clone(), event, address }
            }
            Found::Race(first, second) => {
                Failure::Race { first: index(*first as usize), second: index(*second as usize) }
            }
            Found::Hang(stuck) => {
                let waiter = |stuck: &Stuck| self.waiter(stuck, &renumbered, &told[renumbered(stuck.thread)]);
                Failure::Hang { waiting: stuck.iter().map(waiter).collect() }
            }
            Found::Forbidden(outcome) => Failure::Forbidden { outcome: outcome.clone() },
        };
        let world = &self.tree.world;
        let strand = |(&thread, told): (&ThreadId, &Told)| {
            let (stack, thread_local): (Range<u64>, _) = told.runner.areas(world);
            Strand {
                function: told.function,
                is_process: thread != 0 && world.births()[thread].process == thread,
                stack,
                thread_local,
            }
        };
        let threads = present.iter().zip(&told).map(strand).collect();
        asides.note(0, &world.prologue_notes);
        let mut frees: FxHashMap<_, _> = asides.frees.into_iter().collect();
        asides.blocks.iter_mut().for_each(|block| block.freed = frees.remove(&block.addresses.start));
        let texts = asides.output.into_iter().sorted_by_key(|(after, _)| *after).flat_map(|(_, text)| text);
        let output =
            String::from_utf8_lossy(&world.output.iter().copied().chain(texts).collect_vec()).into_owned();
        let strays = told.iter().position(|told| told.strays);
        let mut trace = Trace { threads, events, failure, blocks: asides.blocks, output, strays };
        trace.cut_to_failure();
        trace
    }

    fn waiter(&self, stuck: &Stuck, renumbered: &dyn Fn(ThreadId) -> usize, told: &Told) -> Waiter {
        let world = &self.tree.world;
        let start = stuck.head.map_or(u32::MAX, |head| self.tree[head].depth);
        let turn =
            told.events.iter().filter(|(depth, ..)| *depth >= start).map(|(.., event)| event).collect_vec();
        let (calls, library) = match turn.first() {
            Some(first) => (first.calls.clone(), first.library.clone()),
            None => (told.runner.calls(world), told.runner.library(world)),
        };
        let is_unpromised = |event: &&&Event| {
            matches!(event.action, Action::Spurious { chance: Chance::Progress, happens: false })
        };
        let last = told.events.iter().rev().map(|(.., event)| event).take(turn.len() + 2).collect_vec();
        let stall = last.iter().find(is_unpromised).and_then(|event| world.stall(*event.calls.first()?));
        let last_value = |read: &cpu::Read| {
            self.access(&read.piece, self.graph.final_value(read.piece.cell), read.piece.order)
        };
        let end = self.threads[stuck.thread].node;
        let awaited = match self.tree[end].step {
            Step::Act(cpu::Action::Join { thread }) => Awaited::Thread(renumbered(thread)),
            _ => {
                let path = std::iter::successors(Some(end), |&node| Some(self.tree[node].parent));
                let turn = path.take(self.tree[end].depth.saturating_sub(start) as usize + 1);
                let reads = turn.filter_map(|node| match &self.tree[node].step {
                    Step::Act(cpu::Action::Read(read)) => Some(last_value(read)),
                    _ => None,
                });
                Awaited::Cells(reads.unique_by(|access| access.address).collect())
            }
        };
        Waiter { thread: renumbered(stuck.thread), calls, library, turn_events: turn.len(), awaited, stall }
    }

    /// `number` is the thread's in the trace.
    fn tell(&mut self, thread: ThreadId, number: usize, asides: &mut Asides) -> Told {
        let end = self.threads[thread].node;
        let path = std::iter::successors(Some(end), |&node| Some(self.tree[node].parent));
        let mut path = path.take(self.tree[end].depth as usize + 2).collect_vec();
        path.reverse();
        let origin = self.tree.state(path[0]);
        let mut runner = match self.tree[path[0]].step {
            Step::Start => Runner::clone(&origin),
            _ => origin.child(&self.tree.world, thread),
        };
        let function = runner.function(&self.tree.world);
        let printed = std::mem::take(&mut self.tree.world.output);
        let (mut ids, mut events, mut last) = (
            self.graph.threads[thread].events.clone().into_iter().peekable(),
            Vec::new(),
            self.graph.threads[thread].spawn,
        );
        let (mut strays, mut dangling) =
            (false, self.tree.world.prologue_notes.iter().find_map(freed_address));
        for (depth, &node) in (0..).zip(&path[1..]) {
            let world = &mut self.tree.world;
            world.notes = Some(Vec::new());
            let again = runner.advance(world).action;
            let notes = world.notes.take().unwrap_or_default();
            asides.output.push((last, std::mem::take(&mut world.output)));
            asides.note(number, &notes);
            dangling = dangling.or(notes.iter().find_map(freed_address));
            strays |= matches!(&self.tree[node].step, Step::Act(action) if !is_same(action, &again));
            let bare = |calls: Calls, library, action| Event {
                thread,
                calls,
                frames: Vec::new(),
                calls_made: 0,
                library,
                action,
                address_from: Vec::new(),
                data_from: Vec::new(),
                control_from: Vec::new(),
            };
            for note in notes {
                match note {
                    Note::Fence(fence, calls) => {
                        events.push((depth, NONE, bare(calls, None, Action::Fence(fence))))
                    }
                    Note::FailedStoreExclusive(calls) => {
                        events.push((depth, NONE, bare(calls, None, Action::FailedStoreExclusive)))
                    }
                    Note::Allocated(..) | Note::Freed(..) | Note::Dangling(_) => {}
                }
            }
            let answer = path.get(depth as usize + 2).map(|&next| self.tree[next].answer);
            let id = ids.next_if(|&id| self.graph[id].node == node);
            last = id.unwrap_or(last);
            if let Some(action) = self.action(node, id, answer.map(|answer| answer.bits)) {
                let (world, is_access) =
                    (&self.tree.world, matches!(action, Action::Read { .. } | Action::Write { .. }));
                let mut event = bare(runner.calls(world), runner.library(world), action);
                (event.frames, event.calls_made) = (runner.frames(world), runner.calls_made());
                if let Action::Read { access, .. } = &mut event.action {
                    access.order = self.failure_order(&path[depth as usize + 1..]).unwrap_or(access.order);
                }
                if is_access {
                    let from = |view| self.dependencies(thread, view, self.graph[last].kind == Kind::Write);
                    let cpu::Dependencies { address, data, control } = world.dependencies;
                    (event.address_from, event.data_from, event.control_from) =
                        (from(address), from(data), from(control));
                }
                events.push((depth, id.unwrap_or(NONE), event));
            }
            answer.into_iter().for_each(|answer| runner.answer(answer));
        }
        self.tree.world.output = printed;
        Told { events, runner, function, strays, dangling }
    }

    /// The order of the read that starts `path`, unless a write is paired with it. On a machine the graph does not say.
    fn failure_order(&self, path: &[NodeId]) -> Option<Order> {
        let mut steps = path.iter().map(|&node| &self.tree[node].step);
        let Some(Step::Act(cpu::Action::Read(read))) = steps.next() else { return None };
        let is_piece = |step: &Step| matches!(step, Step::Act(cpu::Action::Read(it)) if it.piece.continues);
        let next = steps.find(|step| !is_piece(step));
        let writes = matches!(next, Some(Step::Act(cpu::Action::Write(write))) if write.paired.is_some());
        (!writes && !self.tree.world.model.is_language()).then_some(read.failure)
    }

    fn dependencies(&self, thread: ThreadId, view: View, write: bool) -> Vec<usize> {
        let strand = &self.graph.threads[thread];
        let event = |ordinal: u32| match ordinal.checked_sub(FIRST_WRITE) {
            Some(index) => strand.writes[index as usize],
            None => strand.reads[ordinal as usize],
        };
        let events = self.tree.world.views.before(view, write).iter().map(event);
        events
            .filter(|&id| matches!(self.graph[id].kind, Kind::Read | Kind::Write))
            .map(|id| id as usize)
            .collect()
    }

    fn access(&self, piece: &cpu::Piece, datum: cpu::Datum, order: Order) -> Access {
        let cell = self.tree.world.cells()[piece.cell as usize];
        let (value, freed, form, continues) =
            (datum.bits, datum.life.is_freed(), piece.form, piece.continues);
        Access { address: cell.address, width: cell.width, value, freed, order, form, continues }
    }

    fn action(&self, node: NodeId, id: Option<EventId>, answer: Option<u64>) -> Option<Action> {
        let Step::Act(action) = &self.tree[node].step else { return None };
        if let cpu::Action::Choose(Choice::Spurious(chance)) = *action {
            return Some(Action::Spurious { chance, happens: answer? != 0 });
        }
        let event = &self.graph[id?];
        let access = action.piece().map(|piece| self.access(piece, event.datum, event.order));
        Some(match *action {
            cpu::Action::Read(_) => {
                let from = (self.graph[event.source].kind != Kind::Initial).then_some(event.source as usize);
                Action::Read { access: access?, from }
            }
            cpu::Action::Write(_) => Action::Write { access: access?, position: event.position as usize },
            cpu::Action::Fence(order) => Action::Fence(Fence::Thread(order)),
            cpu::Action::Spawn { thread, .. } => Action::Spawn { thread },
            cpu::Action::Join { thread } => Action::Join { thread },
            _ => return None,
        })
    }
}

/// Whether a thread that is run again does what the search took it to. A limit may end it early.
fn is_same(action: &cpu::Action, again: &cpu::Action) -> bool {
    use cpu::Action::{Exit, Loops, Obstacle, Read, Spawn, Unsettled, Write};
    match (action, again) {
        (_, Unsettled) | (Unsettled | Loops | Obstacle(_), _) | (Exit(_), Exit(_)) => true,
        (Read(a), Read(b)) => a.piece.cell == b.piece.cell,
        (Write(a), Write(b)) => (a.piece.cell, a.datum) == (b.piece.cell, b.datum),
        (Spawn { thread: a, .. }, Spawn { thread: b, .. }) => a == b,
        _ => action == again,
    }
}

fn freed_address(note: &Note) -> Option<u64> {
    if let Note::Dangling(address) = note { Some(*address) } else { None }
}

impl Asides {
    fn note(&mut self, thread: usize, notes: &[Note]) {
        for note in notes {
            match note {
                Note::Allocated(addresses, calls) => {
                    self.blocks.push(Block {
                        addresses: addresses.clone(),
                        allocated: (thread, calls.clone()),
                        freed: None,
                    });
                }
                Note::Freed(address, calls) => self.frees.push((*address, (thread, calls.clone()))),
                Note::Fence(..) | Note::FailedStoreExclusive(_) | Note::Dangling(_) => {}
            }
        }
    }
}
