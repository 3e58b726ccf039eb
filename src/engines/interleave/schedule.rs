//! Steers shuttle, so that its schedulers choose only among threads that stand at an access.
//!
//! Starting, ending and waking a thread are no choices. In the depth-first search, an execution that
//! comes to a state seen before is abandoned, which makes a search of states out of one of paths.

use std::sync::{Arc, Mutex};

use rustc_hash::FxHashSet;
use shuttle::scheduler::{DfsScheduler, PctScheduler, Schedule, Scheduler, Task, TaskId};
use smallvec::SmallVec;

use super::on_shuttle::Findings;
use super::token::Token;
use super::world::{Status, World, lock};

/// The work that the depth-first search may do, in accesses. Sampling then gets half as much again.
const BUDGET: u64 = 80_000;
/// How many changes of priority a sampled schedule has, plus one.
const PCT_DEPTH: usize = 4;
const PCT_SEED: u64 = 1;

pub(super) enum Strategy {
    DepthFirst { scheduler: DfsScheduler, seen: FxHashSet<u64>, previous: Token },
    Sample(PctScheduler),
    Replay(Token),
}

impl Strategy {
    pub(super) fn depth_first() -> Strategy {
        let scheduler = DfsScheduler::new(None, false);
        Strategy::DepthFirst { scheduler, seen: FxHashSet::default(), previous: Token::default() }
    }
}

pub(super) struct Steering {
    strategy: Strategy,
    world: Arc<Mutex<World>>,
    findings: Arc<Mutex<Findings>>,
    /// The choices of the execution under way, if there is one.
    taken: Option<Token>,
}

impl Steering {
    pub(super) fn new(
        strategy: Strategy,
        world: Arc<Mutex<World>>,
        findings: Arc<Mutex<Findings>>,
    ) -> Steering {
        Steering { strategy, world, findings, taken: None }
    }

    /// Picks one of `ready`, or none to abandon the execution.
    fn choose(&mut self, world: &World, ready: &[&Task], current: Option<TaskId>) -> Option<TaskId> {
        let taken = &mut self.taken.as_mut()?.0;
        let task = match &mut self.strategy {
            Strategy::DepthFirst { scheduler, seen, previous } => {
                let retracing = !previous.0.is_empty() && previous.0.starts_with(taken);
                if !retracing && !seen.insert(world.fingerprint()) {
                    return None;
                }
                scheduler.next_task(ready, current, false)?
            }
            Strategy::Sample(scheduler) => scheduler.next_task(ready, current, false)?,
            Strategy::Replay(token) => {
                let wanted = usize::from(*token.0.get(taken.len())?);
                ready.iter().find(|task| thread(task.id()) == Some(wanted))?.id()
            }
        };
        taken.push(u8::try_from(thread(task)?).ok()?);
        Some(task)
    }
}

/// The program's thread that a task runs. The first task only spawns the others.
fn thread(task: TaskId) -> Option<usize> {
    usize::from(task).checked_sub(1)
}

impl Scheduler for Steering {
    fn new_execution(&mut self) -> Option<Schedule> {
        let (mut world, mut findings) = (lock(&self.world), lock(&self.findings));
        let ended = self.taken.replace(Token::default());
        if let Some(taken) = ended {
            findings.add(&world, &taken);
            match &mut self.strategy {
                Strategy::DepthFirst { previous, .. } => *previous = taken,
                Strategy::Sample(_) => {}
                Strategy::Replay(_) => return None,
            }
            *world = World::new(&world.code);
        }
        if let Strategy::DepthFirst { scheduler, .. } = &mut self.strategy {
            let schedule = scheduler.new_execution()?;
            if !findings.tally.must_stop(BUDGET) {
                return Some(schedule);
            }
            self.strategy = Strategy::Sample(PctScheduler::new_from_seed(PCT_SEED, PCT_DEPTH, usize::MAX));
        }
        match &mut self.strategy {
            Strategy::Sample(_) if findings.tally.must_stop(BUDGET + BUDGET / 2) => None,
            Strategy::Sample(scheduler) => scheduler.new_execution(),
            _ => Some(Schedule::new(0)),
        }
    }

    fn next_task(&mut self, runnable: &[&Task], current: Option<TaskId>, _yielding: bool) -> Option<TaskId> {
        let shared = Arc::clone(&self.world);
        let mut world = lock(&shared);
        let mut ready = SmallVec::<[&Task; 16]>::new();
        for &task in runnable {
            match thread(task.id()) {
                _ if world.abandoned => return Some(task.id()),
                Some(thread) if matches!(world.status[thread], Status::Ready) => ready.push(task),
                Some(thread) if world.is_blocked(thread) => {}
                _ => return Some(task.id()),
            }
        }
        if !ready.is_empty() {
            match self.choose(&world, &ready, current) {
                Some(task) => return Some(task),
                None => world.abandoned = true,
            }
        }
        // The execution is over, and each thread that is left has only to notice.
        runnable.first().map(|task| task.id())
    }

    fn next_u64(&mut self) -> u64 {
        0
    }
}
