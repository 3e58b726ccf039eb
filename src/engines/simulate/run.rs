//! One run: threads take turns until none can, or one fails.

use std::time::Instant;

use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};

use super::accesses::{Site, Timing};
use super::ending::Ending;
use super::hang::Watcher;
use super::log::{Deed, Entry};
use super::memory::Memory;
use super::schedule::{Schedule, Wait};
use super::temper::{Moment, Temper};
use crate::base::interrupt;
use crate::engines::cpu::{
    Action, Context, Crash, Exit, LAST_TIME, Obstacle, Runner, Stamps, ThreadId, Time, Views, World,
};
use crate::engines::unfold::{Cut, Task, Threads, first_threads};

/// In one run.
const MOST_PROGRAM_STEPS: u64 = 1 << 27;
const MOST_TEST_STEPS: u64 = 1 << 20;
/// Steps in which no thread does anything new.
const MOST_STALLED: u64 = 1 << 22;
/// So many of those for each thread, and then twice as many each time, make it look for a hang.
const PATIENCE: u64 = 32;
/// The threads of a process that has ended could have gone first. They get so many steps more.
const STEPS_AFTER_EXIT: u64 = 1 << 14;
/// A thread that has repeated so many steps is taken to be waiting, and gets short turns.
const IDLE_REPEATS: u32 = 8;
const STEPS_PER_LOOK: u64 = 1 << 12;
/// What a step costs, and what a run does besides, in instructions.
const STEP_WORK: u64 = 6;
const RUN_WORK: u64 = 1_000;

/// How far a run may stray from an interleaving, and what it keeps.
#[derive(Clone, Copy, Default)]
pub(super) struct Wanted<'w> {
    /// The ids of the only moments at which it may.
    pub only: Option<&'w FxHashSet<u64>>,
    /// Any other than 0 gives the threads other turns.
    pub shuffle: u64,
    pub keeps_log: bool,
    /// It ends as at its deadline after so many steps.
    pub most_steps: Option<u64>,
}

pub(super) struct Ran {
    pub ending: Ending,
    pub steps: u64,
    pub work: u64,
    pub deviations: Vec<Moment>,
    /// The prologue's choices, and the rest.
    pub first_choices: Vec<u64>,
    pub log: Vec<Entry>,
}

pub(super) struct Thread {
    pub id: ThreadId,
    pub runner: Runner,
    /// What it has stopped at.
    pub action: Action,
    pub stamps: Stamps,
    /// The time of its creation.
    pub born: Time,
    /// That of its last read, of its last write, and of its last load-exclusive of each half of a pair.
    pub read: Timing,
    pub written: Time,
    pub reserved: [Timing; 2],
    /// Its last try got nowhere: so the next read sees the last value, or the next store-exclusive fails.
    pub retries: bool,
    pub sites: FxHashMap<Context, Site>,
    pub repeats: u32,
    pub pauses: u32,
    /// It has made its pause before this action.
    pub is_rested: bool,
}

impl Thread {
    /// Whether nothing may come between its last step and its next.
    pub(super) fn is_midway(&self) -> bool {
        match &self.action {
            Action::Read(read) => read.piece.continues,
            Action::Write(write) => write.piece.continues || write.paired.is_some(),
            Action::Choose(_) | Action::Spawn { .. } | Action::Join { .. } => false,
            _ => true,
        }
    }
}

pub(super) struct Run<'r, 'a> {
    pub world: &'r mut World<'a>,
    pub test: Option<&'a Threads>,
    pub wanted: Wanted<'r>,
    pub seed: u64,
    pub random: Rng,
    pub temper: Temper,
    pub memory: Memory,
    pub schedule: Schedule,
    /// The one that is running is not here.
    pub threads: Vec<Option<Box<Thread>>>,
    pub ends: FxHashMap<ThreadId, (Box<Exit>, Time)>,
    /// No access so far had to be later.
    pub now: Time,
    pub steps: u64,
    /// The steps that the schedule counts. An update's vain tries are not, so that it is much the same without them.
    pub paces: u64,
    pub stalled: u64,
    patience: u64,
    next_look: u64,
    /// The step at which the first process ended.
    pub exited: Option<u64>,
    /// While there is one, nothing is provoked.
    pub watcher: Option<Watcher>,
    pub deviations: Vec<Moment>,
    pub log: Vec<Entry>,
}

/// An error is the end of the run.
pub(super) type Went<T = ()> = Result<T, Box<Ending>>;

impl<'r, 'a> Run<'r, 'a> {
    pub(super) fn make(world: &'r mut World<'a>, task: Task<'a>, seed: u64, wanted: Wanted<'r>) -> Ran {
        let (mut random, mut first_choices) = (Rng::with_seed(seed), Vec::new());
        let temper = Temper::draw(&mut random);
        let runners = begin(world, task, Views::of_times(), |options| {
            first_choices.push(random.u64(..options));
            first_choices.last().copied()
        });
        let mut run = Run {
            world,
            test: task.threads(),
            wanted,
            seed: random.u64(..),
            random: Rng::with_seed(random.u64(..) ^ wanted.shuffle),
            temper,
            memory: Memory::default(),
            schedule: Schedule::default(),
            threads: Vec::new(),
            ends: FxHashMap::default(),
            now: 0,
            steps: 0,
            paces: 0,
            stalled: 0,
            patience: 0,
            next_look: 0,
            exited: None,
            watcher: None,
            deviations: Vec::new(),
            log: Vec::new(),
        };
        let ending = match runners {
            Some(runners) => {
                runners.into_iter().enumerate().for_each(|(id, runner)| run.add(id, runner, 0));
                std::iter::repeat_with(|| run.turn()).find_map(Result::err).map_or(Ending::Rejected, |it| *it)
            }
            None => Ending::Cut(Cut::At { calls: Vec::new(), obstacle: Obstacle::Threads }),
        };
        let work = run.world.executed + STEP_WORK * run.steps + RUN_WORK;
        Ran { ending, steps: run.steps, work, deviations: run.deviations, first_choices, log: run.log }
    }

    fn add(&mut self, id: ThreadId, mut runner: Runner, born: Time) {
        self.world.views.stamp(Stamps::default());
        let action = runner.advance(self.world).action;
        self.threads.resize_with(self.threads.len().max(id + 1), || None);
        self.threads[id] = Some(Box::new(Thread {
            id,
            runner,
            action,
            stamps: Stamps::default(),
            born,
            read: Timing::default(),
            written: 0,
            reserved: Default::default(),
            retries: false,
            sites: FxHashMap::default(),
            repeats: 0,
            pauses: 0,
            is_rested: false,
        }));
        self.schedule.ready.push(id);
    }

    /// Lets one thread take some steps.
    fn turn(&mut self) -> Went {
        let (steps, paces, ready) = (self.steps, self.paces, self.schedule.ready.len() as u64);
        if steps >= self.next_look {
            self.look_at_limits()?;
        }
        self.schedule.wake(|wait| matches!(wait, Wait::Pause(end) if end <= paces));
        let hurried = (self.stalled >= 4 * ready).then(|| self.schedule.hurry()).flatten();
        let is_late = self.exited.is_some_and(|exited| steps > exited + STEPS_AFTER_EXIT);
        if self.schedule.ready.is_empty()
            || (is_late && self.schedule.unfinished().all(|it| self.is_doomed(it)))
        {
            return Err(self.settle(Vec::new()));
        }
        if self.stalled < PATIENCE * ready {
            self.patience = PATIENCE * ready;
        } else if self.stalled >= self.patience && hurried.is_none() {
            self.patience = 2 * self.stalled;
            return self.spinners()?.map_or(Ok(()), |spinners| Err(self.settle(spinners)));
        }
        let Some(id) = hurried.or_else(|| self.schedule.pick(&mut self.random)) else { return Ok(()) };
        let mut end = paces + u64::from(self.temper.turn(&mut self.random));
        self.with_thread(id, |run, thread| {
            if run.stalled > MOST_STALLED {
                return Err(run.cut(thread, Obstacle::Stalled(MOST_STALLED)));
            }
            while run.paces < end {
                let creates = matches!(thread.action, Action::Spawn { .. }) && run.temper.creates_at_once;
                if !run.step(thread)? || thread.repeats >= IDLE_REPEATS && !creates {
                    break;
                }
                end = if creates { end.max(run.paces + 64) } else { end };
            }
            Ok(())
        })
    }

    pub(super) fn with_thread<T>(
        &mut self,
        id: ThreadId,
        act: impl FnOnce(&mut Self, &mut Thread) -> Went<T>,
    ) -> Went<T> {
        let Some(mut thread) = self.threads[id].take() else { unreachable!("one thread runs at a time") };
        let result = act(self, &mut thread);
        self.threads[id] = Some(thread);
        result
    }

    fn look_at_limits(&mut self) -> Went {
        self.next_look = self.steps + STEPS_PER_LOOK;
        let is_late = self.world.options.deadline.is_some_and(|deadline| Instant::now() >= deadline)
            || self.wanted.most_steps.is_some_and(|most| self.steps > most);
        let most = if self.test.is_some() { MOST_TEST_STEPS } else { MOST_PROGRAM_STEPS };
        let cut = match () {
            () if interrupt::requested() => Cut::Interrupted,
            () if is_late => Cut::Timeout,
            () if self.steps < most => return Ok(()),
            () => Cut::At { calls: Vec::new(), obstacle: Obstacle::Events(most as usize) },
        };
        Err(Ending::Cut(cut).into())
    }

    /// Takes the thread's next action, and all that must follow at once. It says whether the thread can go on.
    pub(super) fn step(&mut self, thread: &mut Thread) -> Went<bool> {
        loop {
            if self.now > LAST_TIME {
                return Err(self.cut(thread, Obstacle::Events(self.steps as usize)));
            }
            let wait = match self.act(thread)? {
                Next::GoesOn if thread.is_midway() => continue,
                Next::GoesOn => return Ok(true),
                Next::Waits(wait) => Some(wait),
                Next::Ends => None,
            };
            self.schedule.stop(thread.id, wait);
            return Ok(false);
        }
    }

    fn act(&mut self, thread: &mut Thread) -> Went<Next> {
        match thread.action {
            Action::Read(read) => return Ok(self.read(thread, read)?.map_or(Next::GoesOn, Next::Waits)),
            Action::Write(write) => return Ok(self.write(thread, write)?.map_or(Next::GoesOn, Next::Waits)),
            Action::Choose(choice) => self.choose(thread, choice),
            Action::Spawn { thread: child, before } => {
                let born = self.world.views.time(before, true).max(thread.born);
                self.add(child, thread.runner.child(self.world, child), born);
                thread.stamps.add(true, born);
                self.progress(thread, Deed::Spawn(child));
            }
            Action::Join { thread: other } => {
                let Some((exit, time)) = self.ends.get(&other) else {
                    return Ok(Next::Waits(Wait::End(other)));
                };
                thread.stamps.add(false, *time);
                self.progress(thread, Deed::Join { thread: other, result: exit.result });
            }
            Action::Exit(ref exit) => {
                let (id, time) = (thread.id, self.world.views.time(exit.before, true).max(thread.born));
                if exit.ends_process && self.world.births()[id].process == 0 {
                    self.exited.get_or_insert(self.steps);
                }
                self.ends.insert(id, (exit.clone(), time));
                self.schedule.wake(|wait| wait == Wait::End(id));
                self.stalled = 0;
                return Ok(Next::Ends);
            }
            Action::Blocked { .. } => {
                let Timing { is_stale, word, .. } = thread.read;
                self.answer(
                    thread,
                    Entry { thread: thread.id as u8, deed: Deed::Retry, deviates: false, repeats: true },
                );
                thread.retries = true;
                return Ok(if is_stale { Next::GoesOn } else { Next::Waits(Wait::Change(word)) });
            }
            Action::Loops => return Ok(Next::Waits(Wait::Nothing)),
            Action::Reject => return Err(Ending::Rejected.into()),
            Action::Crash(ref crash) => return Err(self.crash(thread, Crash::clone(crash), false)),
            Action::Obstacle(ref obstacle) => return Err(self.cut(thread, Obstacle::clone(obstacle))),
            Action::Fence(_) => {
                return Err(self.cut(thread, Obstacle::Unmodelled("a fence of C's".to_owned())));
            }
            Action::Unsettled => return self.look_at_limits().and(Err(Ending::Cut(Cut::Timeout).into())),
        }
        Ok(Next::GoesOn)
    }

    fn progress(&mut self, thread: &mut Thread, deed: Deed) {
        (self.paces, self.stalled, thread.repeats) = (self.paces + 1, 0, 0);
        self.watcher.iter_mut().for_each(Watcher::give_up);
        self.answer(thread, Entry { thread: thread.id as u8, deed, deviates: false, repeats: false });
    }

    /// Runs the thread on to its next action.
    #[inline]
    pub(super) fn answer(&mut self, thread: &mut Thread, entry: Entry) {
        self.steps += 1;
        self.log.extend(self.wanted.keeps_log.then_some(entry));
        entry.answer().into_iter().for_each(|answer| thread.runner.answer(answer.into()));
        self.advance(thread);
    }

    #[inline]
    pub(super) fn advance(&mut self, thread: &mut Thread) {
        self.world.views.stamp(thread.stamps);
        (thread.action, thread.is_rested) = (thread.runner.advance(self.world).action, false);
    }
}

/// What a thread does after an action.
enum Next {
    GoesOn,
    Waits(Wait),
    Ends,
}

/// The threads that nobody creates, in a world that has forgotten every earlier run. None if they are too many.
pub(super) fn begin(
    world: &mut World,
    task: Task,
    views: Views,
    choose: impl FnMut(u64) -> Option<u64>,
) -> Option<Vec<Runner>> {
    world.begin_simulation(views);
    (1..task.threads().map_or(0, |it| it.functions.len())).try_for_each(|_| world.add_thread().map(drop))?;
    Some(first_threads(world, task.start, choose))
}
