//! Tells a graph as a [`Trace`], by running each of its threads again with notes.

use std::ops::Range;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::graph::{EventId, Kind, NONE};
use super::leaves::Stuck;
use super::report::{Access, Action, Block, Event, Failure, Strand, Trace, Waiter};
use super::search::{Search, State};
use super::tree::{NodeId, Step};
use crate::engines::cpu::{self, Calls, Choice, Crash, FIRST_WRITE, Note, Runner, ThreadId, View};
use crate::program::findings::FindingKind;
use crate::program::{Chance, Fence};

pub(super) enum Found {
    Crash { thread: ThreadId, crash: Crash, event: Option<EventId> },
    Race(EventId, EventId),
    Hang(Vec<Stuck>),
    Forbidden(Vec<u64>),
}

impl Found {
    pub(super) fn kind(&self) -> FindingKind {
        match self {
            Found::Crash { .. } => FindingKind::Fault,
            Found::Race(..) => FindingKind::Race,
            Found::Hang(_) => FindingKind::Hang,
            Found::Forbidden(_) => FindingKind::Forbidden,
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
}

#[derive(Default)]
struct Asides {
    blocks: Vec<Block>,
    frees: Vec<(u64, Calls)>,
    /// Each text, after the last event of its thread before it.
    output: Vec<(EventId, Vec<u8>)>,
}

impl Search<'_, '_> {
    pub(super) fn trace(&mut self, found: &Found) -> Trace {
        let present =
            (0..self.threads.len()).filter(|&it| self.threads[it].state != State::Absent).collect_vec();
        let mut asides = Asides::default();
        let told = present.iter().map(|&thread| self.tell(thread, &mut asides)).collect_vec();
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
        let world = &self.tree.world;
        let failure = match found {
            Found::Crash { thread, crash, event } => {
                let (thread, event) = (renumbered(*thread), event.map(|id| index(id as usize)));
                let calls =
                    event.map_or_else(|| told[thread].runner.calls(world), |it| events[it].calls.clone());
                Failure::Crash { thread, calls, crash: crash.clone(), event }
            }
            Found::Race(first, second) => {
                Failure::Race { first: index(*first as usize), second: index(*second as usize) }
            }
            Found::Hang(stuck) => {
                let waiter = |stuck: &Stuck| {
                    self.waiter(stuck, renumbered(stuck.thread), &told[renumbered(stuck.thread)])
                };
                Failure::Hang { waiting: stuck.iter().map(waiter).collect() }
            }
            Found::Forbidden(outcome) => Failure::Forbidden { outcome: outcome.clone() },
        };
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
        asides.note(&world.prologue_notes);
        for (address, calls) in asides.frees {
            asides
                .blocks
                .iter_mut()
                .filter(|it| it.addresses.start == address)
                .for_each(|it| it.freed = Some(calls.clone()));
        }
        let texts = asides.output.into_iter().sorted_by_key(|(after, _)| *after).flat_map(|(_, text)| text);
        let output =
            String::from_utf8_lossy(&world.output.iter().copied().chain(texts).collect_vec()).into_owned();
        Trace { threads, events, failure, blocks: asides.blocks, output }
    }

    fn waiter(&self, stuck: &Stuck, thread: usize, told: &Told) -> Waiter {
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
        Waiter { thread, calls, library, turn_events: turn.len(), stall }
    }

    fn tell(&mut self, thread: ThreadId, asides: &mut Asides) -> Told {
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
        for (depth, &node) in (0..).zip(&path[1..]) {
            let world = &mut self.tree.world;
            world.notes = Some(Vec::new());
            runner.advance(world);
            let notes = world.notes.take().unwrap_or_default();
            asides.output.push((last, std::mem::take(&mut world.output)));
            asides.note(&notes);
            let bare = |calls: Calls, library, action| Event {
                thread,
                calls,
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
                    Note::Allocated(..) | Note::Freed(..) => {}
                }
            }
            let answer = path.get(depth as usize + 2).map(|&next| self.tree[next].answer);
            let id = ids.next_if(|&id| self.graph[id].node == node);
            last = id.unwrap_or(last);
            if let Some(action) = self.action(node, id, answer.map(|answer| answer.bits)) {
                let (world, is_access) =
                    (&self.tree.world, matches!(action, Action::Read { .. } | Action::Write { .. }));
                let mut event = bare(runner.calls(world), runner.library(world), action);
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
        Told { events, runner, function }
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

    fn action(&self, node: NodeId, id: Option<EventId>, answer: Option<u64>) -> Option<Action> {
        let Step::Act(action) = &self.tree[node].step else { return None };
        if let cpu::Action::Choose(Choice::Spurious(chance)) = *action {
            return Some(Action::Spurious { chance, happens: answer? != 0 });
        }
        let event = &self.graph[id?];
        let access = action.piece().map(|piece| {
            let cell = self.tree.world.cells()[piece.cell as usize];
            let (value, freed, order) = (event.datum.bits, event.datum.life.is_freed(), event.order);
            Access {
                address: cell.address,
                width: cell.width,
                value,
                freed,
                order,
                form: piece.form,
                continues: piece.continues,
            }
        });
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

impl Asides {
    fn note(&mut self, notes: &[Note]) {
        for note in notes {
            match note {
                Note::Allocated(addresses, calls) => {
                    self.blocks.push(Block {
                        addresses: addresses.clone(),
                        allocated: calls.clone(),
                        freed: None,
                    });
                }
                Note::Freed(address, calls) => self.frees.push((*address, calls.clone())),
                Note::Fence(..) | Note::FailedStoreExclusive(_) => {}
            }
        }
    }
}
