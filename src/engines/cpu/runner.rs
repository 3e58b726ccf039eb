//! Runs a thread from one action to the next.
//!
//! The thread itself goes by the values that it has. Where a doubtful one decides a branch, a shadow takes the
//! other way. Shadows make no actions: they only have to want the same ones.

use std::ops::{ControlFlow, Range};

use super::action::{Action, Calls, Datum, Obstacle, Stop};
use super::code::Body;
use super::doubts::{Context, Hypothesis};
use super::layout::{self, ThreadId};
use super::sharing::CellId;
use super::state::Cpu;
use super::views::{Ordinal, View};
use super::world::{FIRST_STEPS, MOST_STEPS, World};
use crate::base::interrupt;
use crate::translate::executable::Frame;

/// How many shadows may be run on the way to one action.
const MOST_SHADOWS: usize = 1024;
/// How far a back-off is rehearsed. That many turns take a doubled delay through every value.
const REHEARSED_TURNS: usize = 64;
const REHEARSED_STEPS: u64 = 1 << 15;

#[derive(Clone)]
pub(crate) struct Runner {
    pub(super) cpu: Cpu,
    pub(super) shadows: Vec<Cpu>,
    /// The prologue has got this far, and there is no more to run.
    pub(super) last: Option<Box<Action>>,
}

pub(crate) struct Arrival {
    pub action: Action,
    /// A shadow got here with less order. That refutes this, unless the turn is left out.
    pub weaker: Option<Hypothesis>,
}

/// How a thread compares with what it was a turn ago.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Likeness {
    Same,
    Different,
    /// The next round will know.
    Guessed,
}

/// The shadows that have still to run, and a widest state for each place where any has branched.
#[derive(Default)]
struct Forks {
    waiting: Vec<Cpu>,
    seen: Vec<Cpu>,
    /// Where the shadow that is running started, and each such place with one that it has led to.
    origin: Option<Context>,
    ways: Vec<(Context, Context)>,
}

impl Forks {
    /// Whether the ways that shadows took go round in a circle.
    fn has_loop(&mut self) -> bool {
        loop {
            let (count, ends) = (self.ways.len(), self.ways.iter().map(|way| way.1).collect::<Vec<_>>());
            self.ways.retain(|way| ends.contains(&way.0));
            if self.ways.len() == count {
                return count > 0;
            }
        }
    }

    fn offer(&mut self, world: &mut World, shadow: Cpu, hypothesis: Hypothesis) {
        let way = self.origin.map(|origin| (origin, shadow.context(world)));
        if let Some(way) = way.filter(|way| !self.ways.contains(way)) {
            self.ways.push(way);
        }
        let comparable = |seen: &&mut Cpu| {
            seen.is_comparable(&shadow) && shadow.ordering.includes(&mut world.views, &seen.ordering)
        };
        match self.seen.iter_mut().find(comparable) {
            Some(seen) => self.waiting.extend(seen.widen(&shadow, world, hypothesis).then(|| seen.clone())),
            None => {
                self.seen.push(shadow.clone());
                self.waiting.push(shadow);
            }
        }
    }
}

impl Runner {
    pub(super) fn of(cpu: Cpu) -> Runner {
        Runner { cpu, shadows: Vec::new(), last: None }
    }

    /// The thread itself, and then its shadows.
    pub(super) fn states(&self) -> impl Iterator<Item = &Cpu> + Clone {
        std::iter::once(&self.cpu).chain(&self.shadows)
    }

    /// The thread that it has stopped to create.
    pub(crate) fn child(&self, world: &World, thread: ThreadId) -> Runner {
        Runner::of(self.cpu.child(world, thread))
    }

    pub(crate) fn answer(&mut self, datum: Datum) {
        self.shadows.iter_mut().chain([&mut self.cpu]).for_each(|cpu| cpu.answers.push(datum));
    }

    pub(crate) fn advance(&mut self, world: &mut World) -> Arrival {
        if let Some(action) = &self.last {
            return Arrival { action: Action::clone(action), weaker: None };
        }
        let mut forks = Forks { waiting: std::mem::take(&mut self.shadows), ..Forks::default() };
        let action = self.cpu.run(world, &mut forks).unwrap_or(Action::Unsettled);
        let (dependencies, mut weaker, mut runs) = (world.dependencies, None, 0);
        let seeks_loops = world.options.retries && !world.model.is_language() && !world.doubts.has_delay_loop;
        while let Some(mut shadow) = forks.waiting.pop().filter(|_| action != Action::Unsettled) {
            let Some(hypothesis) = shadow.shadow_of else { continue };
            runs += 1;
            forks.origin = seeks_loops.then(|| shadow.context(world));
            let agrees = match shadow.run(world, &mut forks) {
                _ if runs > MOST_SHADOWS => false,
                // A way that breaks an assumption leads to no execution that counts.
                None | Some(Action::Unsettled | Action::Reject) => continue,
                Some(other) => {
                    unordered(&other) == unordered(&action)
                        && self.absorb(world, shadow, &action, &other, &mut weaker)
                }
            };
            if !agrees {
                world.refute(hypothesis);
                self.shadows.clear();
                break;
            }
        }
        world.dependencies = dependencies;
        if forks.has_loop() {
            (world.doubts.has_delay_loop, world.doubts.learnt) = (true, true);
        }
        if matches!(action, Action::Read(_) | Action::Choose(_)) && world.notes.is_none() {
            self.shadows.iter_mut().chain([&mut self.cpu]).for_each(|cpu| {
                for index in 0..world.doubts.at(cpu.context(world)).len() {
                    let (location, hypothesis) = world.doubts.at(cpu.context(world))[index];
                    cpu.doubt(world, location, hypothesis);
                }
            });
        }
        Arrival { action, weaker }
    }

    /// Takes in a shadow that wants the same action, if it can.
    fn absorb(
        &mut self,
        world: &mut World,
        shadow: Cpu,
        ours: &Action,
        theirs: &Action,
        weaker: &mut Option<Hypothesis>,
    ) -> bool {
        let Some(hypothesis) = shadow.shadow_of else { return true };
        if !shadow.ordering.includes(&mut world.views, &self.cpu.ordering)
            || !world.views.includes(before(theirs), before(ours))
        {
            *weaker = Some(hypothesis);
        }
        let mut states = std::iter::once(&mut self.cpu).chain(&mut self.shadows);
        match states.find(|cpu| cpu.is_comparable(&shadow) && cpu.offspring == shadow.offspring) {
            Some(cpu) => _ = cpu.widen(&shadow, world, hypothesis),
            // A child starts from one state.
            None if matches!(ours, Action::Spawn { .. }) => return false,
            None => self.shadows.push(shadow),
        }
        true
    }

    /// Whether it can do only what it could as `earlier`, with no less order. It has read these cells since.
    /// Unless it `may_guess`, it makes do with the doubts of this round.
    pub(crate) fn likeness(
        &self,
        earlier: &Runner,
        world: &mut World,
        reads: &[(Ordinal, CellId)],
        may_guess: bool,
    ) -> Likeness {
        let mut guesses = Vec::new();
        for cpu in self.states() {
            let context = cpu.context(world);
            let Some(old) = earlier.states().find(|old| old.is_comparable(cpu)) else {
                return Likeness::Different;
            };
            // To depend on a read is to depend on the earlier ones of its cell, or on what is ordered anyway.
            let slack = |world: &mut World, view: View| {
                let ordered = world.views.union(view, cpu.ordering.before_reads);
                reads.iter().fold(ordered, |all, &(read, cell)| {
                    match world.views.before(view, false).meets(read..read + 1) {
                        true => world.views.union(all, cpu.own.get(cell).reads),
                        false => all,
                    }
                })
            };
            let each = |world: &World, location| {
                guesses.push((context, location));
                if !may_guess || world.doubts.matters(context, location) {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            };
            if old.differences(cpu, world, slack, each).is_break() {
                return Likeness::Different;
            }
        }
        guesses.iter().for_each(|&(context, location)| world.doubts.guess(context, location));
        if guesses.is_empty() { Likeness::Same } else { Likeness::Guessed }
    }

    /// Shadows take a loop on a doubtful value to end. So it repeats an idle turn, which has these answers, with
    /// the values that it really has. If it gets stuck, or an assumption ends the loop, the doubts there are refuted.
    pub(crate) fn rehearse(&self, world: &mut World, answers: &[Datum]) {
        let (mut cpu, doubts) = (self.cpu.clone(), world.doubts.at(self.context(world)).to_vec());
        let (dependencies, mut steps) = (world.dependencies, REHEARSED_STEPS);
        for &answer in answers.iter().cycle().take(REHEARSED_TURNS * answers.len() * doubts.len().min(1)) {
            cpu.answers.push(answer);
            match cpu.run_alone(world, &mut steps) {
                Some(Action::Read(_) | Action::Write(_) | Action::Fence(_) | Action::Choose(_)) => continue,
                Some(Action::Loops | Action::Reject) => {
                    doubts.iter().for_each(|&(_, hypothesis)| world.refute(hypothesis));
                }
                _ => {}
            }
            break;
        }
        world.dependencies = dependencies;
    }

    pub(crate) fn context(&self, world: &World) -> Context {
        self.cpu.context(world)
    }

    /// The same for all actions of one call or instruction.
    pub(crate) fn call_site(&self, world: &World) -> Context {
        self.cpu.call_site(world)
    }

    /// Whether this read of its own stays before every later one.
    pub(crate) fn orders_later_reads(&self, world: &World, read: Ordinal) -> bool {
        world.views.before(self.cpu.ordering.before_reads, false).meets(read..read + 1)
    }

    /// What stays before all its later writes, whether or not a compare-and-swap has succeeded.
    pub(crate) fn before_writes(&self, world: &World) -> View {
        world.views.sure(self.cpu.ordering.before_writes)
    }

    pub(crate) fn calls(&self, world: &World) -> Calls {
        self.cpu.calls(&world.code)
    }

    pub(crate) fn frames(&self, world: &World) -> Vec<Frame> {
        self.cpu.frames(world)
    }

    pub(crate) fn calls_made(&self) -> u64 {
        self.cpu.trail.as_ref().map_or(0, |trail| trail.calls_made)
    }

    /// The function that a new thread is to run. It is `main` for a process.
    pub(crate) fn function(&self, world: &World) -> u64 {
        let is_new = self.cpu.at == Default::default()
            && self.cpu.ordering.reads == 0
            && self.cpu.standing.has_threads;
        match world.code.image.executable() {
            Some(executable) if !is_new => executable.main,
            _ => self.cpu.register(world.convention.arguments[0]).bits,
        }
    }

    /// Its stack, and its thread-local variables.
    pub(crate) fn areas(&self, world: &World) -> (Range<u64>, Range<u64>) {
        let (area, local) =
            (self.cpu.standing.area, world.code.image.executable().map(|it| &it.thread_local));
        (
            layout::stack(area),
            local.map_or(0..0, |local| layout::thread_local(area, local.offset, local.size)),
        )
    }

    /// The modelled function that it is in.
    pub(crate) fn library(&self, world: &World) -> Option<String> {
        match &world.code.instruction(self.cpu.at).body {
            Body::Library(_, name) => Some(name.clone()),
            _ => None,
        }
    }
}

pub(super) fn before(action: &Action) -> View {
    match action {
        Action::Read(read) => read.piece.before,
        Action::Write(write) => write.piece.before,
        _ => View::EMPTY,
    }
}

/// The action, without what stays before it.
pub(super) fn unordered(action: &Action) -> Action {
    let mut action = action.clone();
    match &mut action {
        Action::Read(read) => read.piece.before = View::EMPTY,
        Action::Write(write) => (write.piece.before, write.conditions) = (View::EMPTY, View::EMPTY),
        _ => {}
    }
    action
}

impl Cpu {
    /// To its next action, with no shadows. There is none if it runs out of `steps`.
    fn run_alone(&mut self, world: &mut World, steps: &mut u64) -> Option<Action> {
        (self.logged, self.depth, self.answered) = (0, 0, 0);
        let mut mark = None::<Cpu>;
        for done in 1_u64.. {
            *steps = steps.checked_sub(1)?;
            if let Err(Stop::Action) = self.step(world) {
                break;
            }
            if mark.as_ref().is_some_and(|mark| mark.is_comparable(self) && mark.has_values_of(self, world)) {
                return Some(Action::Loops);
            }
            if done >= 64 && done.is_power_of_two() {
                mark = Some(self.clone());
            }
        }
        world.action.take()
    }

    /// To its next action. A shadow has none if it branches first.
    fn run(&mut self, world: &mut World, forks: &mut Forks) -> Option<Action> {
        (self.logged, self.depth, self.answered) = (0, 0, 0);
        // Brent's method finds a loop that never changes the state.
        let (mut steps, mut next_mark, mut mark) = (0_u64, 1 << 10, None::<Cpu>);
        loop {
            match self.step(world) {
                Ok(None) | Err(Stop::Moved) => {}
                Err(Stop::Action) => {
                    world.executed += steps;
                    return world.action.take();
                }
                Ok(Some(fork)) => {
                    let cause = fork.doubt.cause?;
                    forks.offer(world, Cpu { at: fork.other, shadow_of: Some(cause), ..self.clone() }, cause);
                    if self.shadow_of.is_some() {
                        forks.offer(world, self.clone(), cause);
                        return None;
                    }
                }
            }
            steps += 1;
            if mark.as_ref().is_some_and(|mark| {
                mark.at == self.at && mark.covers(self, world) && self.covers(mark, world)
            }) {
                return Some(Action::Loops);
            }
            if steps.is_multiple_of(FIRST_STEPS)
                && let Some(action) = overdue(world, steps)
            {
                return Some(action);
            }
            if steps == next_mark {
                (next_mark, mark) = (steps + steps.min(1 << 24), Some(self.clone()));
            }
        }
    }
}

/// What a thread does that has run for so many steps, if it is not to go on.
fn overdue(world: &mut World, steps: u64) -> Option<Action> {
    let late = world.options.deadline.is_some_and(|deadline| std::time::Instant::now() >= deadline);
    if steps >= MOST_STEPS {
        return Some(Action::Obstacle(Box::new(Obstacle::Steps(MOST_STEPS))));
    }
    (late || interrupt::requested() || (steps >= world.steps && !world.solo)).then(|| {
        world.outran = true;
        Action::Unsettled
    })
}
