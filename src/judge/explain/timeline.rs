//! The events of an execution as steps in one order, and the few steps that lead to its failure.

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};
use std::ops::Range;

use itertools::Itertools;

use super::story::Story;
use crate::engines::unfold::{Access, Action, Event, Form};
use crate::program::execution::{Cell, EventIndex};

/// The order with the fewest changes of thread is looked for among so many events, and through so many states.
const MOST_PLANNED: usize = 2000;

/// What one instruction does, or a call of the C library until another thread has its turn.
pub(super) type Step = Range<EventIndex>;

/// Why one step should come after another, from what must hold to what gives way first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Reason {
    Lifetime,
    Seen,
    Overwritten,
    Missed,
}

/// By event, those of other threads that it is an effect of.
type Causes = Vec<Vec<(EventIndex, Reason)>>;

pub(super) struct Timeline {
    /// Each thread's own order is always kept.
    pub steps: Vec<Step>,
    /// By event, its step.
    pub positions: Vec<usize>,
    /// Taking the steps in this order gives the execution.
    pub is_interleaving: bool,
    /// By their cell and their position in coherence order.
    pub writes: HashMap<(Cell, usize), EventIndex>,
    causes: Causes,
    /// By event.
    threads: Vec<usize>,
}

impl Timeline {
    pub(super) fn new(story: &Story) -> Timeline {
        let threads = story.events.iter().map(|event| event.thread).collect_vec();
        let written = (0..threads.len()).filter(|&event| story.is_write(event));
        let writes = written.filter_map(|it| Some(((story.cell(it)?, story.position(it)), it))).collect();
        let causes = causes(story, &writes);
        let mut waiting = vec![VecDeque::<Step>::new(); story.program.threads.len()];
        for (index, &thread) in threads.iter().enumerate() {
            match waiting[thread].back_mut() {
                Some(step) if continues(story, step.clone(), index) => step.end += 1,
                _ => waiting[thread].push_back(index..index + 1),
            }
        }
        let mut plan = fewest_turns(&waiting, &causes).unwrap_or_default().into_iter().peekable();
        let (mut steps, mut positions) = (Vec::<Step>::new(), vec![usize::MAX; threads.len()]);
        let (mut current, mut is_interleaving) = (plan.next().unwrap_or(0), true);
        loop {
            let obstacle = |step: &Step| {
                let unmet =
                    step.clone().flat_map(|it| &causes[it]).filter(|(it, _)| positions[*it] == usize::MAX);
                unmet.map(|&(_, reason)| reason).min()
            };
            // The thread that is running goes on for as long as it can.
            let planned = plan.peek().copied();
            let next =
                waiting.iter().enumerate().filter_map(|(thread, it)| Some((thread, obstacle(it.front()?))));
            let best = next.min_by_key(|&(thread, obstacle)| {
                (obstacle.map(std::cmp::Reverse), thread != current, Some(thread) != planned)
            });
            let Some((thread, obstacle)) = best else { break };
            let Some(step) = waiting[thread].pop_front() else { break };
            is_interleaving &= obstacle.is_none();
            if std::mem::replace(&mut current, thread) != thread {
                plan.next();
            }
            let goes_on = |last: &Step| {
                last.end == step.start
                    && story
                        .trace
                        .is_some_and(|it| is_one_call(&it.events[last.start], &it.events[step.start]))
            };
            match steps.last_mut() {
                Some(last) if goes_on(last) => last.end = step.end,
                _ => steps.push(step.clone()),
            }
            positions[step].fill(steps.len() - 1);
        }
        Timeline { steps, positions, is_interleaving, writes, causes, threads }
    }

    pub(super) fn thread(&self, position: usize) -> usize {
        self.threads[self.steps[position].start]
    }

    /// The step of its thread that comes before one.
    pub(super) fn before(&self, position: usize) -> Option<usize> {
        let event = self.steps[position].start.checked_sub(1)?;
        (self.threads[event] == self.thread(position)).then(|| self.positions[event])
    }

    /// The steps of other threads that one is an effect of.
    fn causes_of(&self, position: usize) -> impl Iterator<Item = usize> {
        let causes = self.steps[position].clone().flat_map(|event| &self.causes[event]);
        causes.map(|&(cause, _)| self.positions[cause])
    }

    /// By step, whether it is one of `ends` or must come before one. No other thread waits for the step `free`.
    pub(super) fn past(&self, ends: impl IntoIterator<Item = usize>, free: Option<usize>) -> Vec<bool> {
        let (mut open, mut past) = (ends.into_iter().collect_vec(), vec![false; self.steps.len()]);
        while let Some(position) = open.pop() {
            if !std::mem::replace(&mut past[position], true) {
                open.extend(
                    self.causes_of(position).filter(|&it| Some(it) != free).chain(self.before(position)),
                );
            }
        }
        past
    }

    /// The steps of `needed`, and then up to `most` in all: those worth showing that lead most directly to `ends`.
    pub(super) fn excerpt(
        &self,
        needed: &[EventIndex],
        ends: &[EventIndex],
        most: usize,
        is_worth: impl Fn(&Step) -> bool,
    ) -> BTreeSet<usize> {
        let mut chosen: BTreeSet<usize> = needed.iter().map(|&event| self.positions[event]).collect();
        let mut queue: VecDeque<usize> =
            ends.iter().chain(needed).map(|&event| self.positions[event]).collect();
        let mut seen = vec![false; self.steps.len()];
        while let Some(position) = queue.pop_front().filter(|_| chosen.len() < most) {
            if std::mem::replace(&mut seen[position], true) {
                continue;
            }
            let earlier = self.causes_of(position).chain(self.before(position));
            if is_worth(&self.steps[position]) {
                chosen.insert(position);
                queue.extend(earlier);
            } else {
                earlier.for_each(|position| queue.push_front(position));
            }
        }
        chosen
    }

    /// From 1, among the steps that are shown.
    pub(super) fn number(&self, shown: &BTreeSet<usize>, event: EventIndex) -> usize {
        shown.range(..=self.positions[event]).count()
    }
}

/// The threads in the order of their turns, where each runs for as long as it can. None if no interleaving
/// gives the execution, or it is too long to try.
fn fewest_turns(waiting: &[VecDeque<Step>], causes: &Causes) -> Option<Vec<usize>> {
    if causes.len() > MOST_PLANNED {
        return None;
    }
    let mut places = vec![(0, 0); causes.len()];
    for (thread, steps) in waiting.iter().enumerate() {
        steps.iter().enumerate().for_each(|(place, step)| places[step.clone()].fill((thread, place)));
    }
    let is_ready = |done: &[usize], step: &Step| {
        step.clone().flat_map(|it| &causes[it]).all(|&(cause, _)| done[places[cause].0] > places[cause].1)
    };
    let (mut queue, mut seen) = (VecDeque::from([(vec![0; waiting.len()], Vec::new())]), HashSet::new());
    while let Some((done, turns)) = queue.pop_front().filter(|_| seen.len() < MOST_PLANNED) {
        if done.iter().zip(waiting).all(|(done, steps)| *done == steps.len()) {
            return Some(turns);
        }
        for (thread, steps) in waiting.iter().enumerate() {
            let mut next = done.clone();
            while steps.get(next[thread]).is_some_and(|step| is_ready(&next, step)) {
                next[thread] += 1;
            }
            if next != done && seen.insert(next.clone()) {
                queue.push_back((next, [&turns[..], &[thread]].concat()));
            }
        }
    }
    None
}

fn causes(story: &Story, writes: &HashMap<(Cell, usize), EventIndex>) -> Causes {
    let (events, mut spans) = (story.events, HashMap::new());
    for (index, event) in events.iter().enumerate() {
        spans.entry(event.thread).or_insert((index, index)).1 = index;
    }
    let mut causes = vec![Vec::new(); events.len()];
    for index in 0..events.len() {
        let next = story.cell(index).and_then(|cell| writes.get(&(cell, story.position(index) + 1)));
        let reason = if story.is_write(index) { Reason::Overwritten } else { Reason::Missed };
        let lifetime = story.trace.and_then(|trace| match trace.events[index].action {
            Action::Spawn { thread } => Some((index, spans.get(&thread)?.0, Reason::Lifetime)),
            Action::Join { thread } => Some((spans.get(&thread)?.1, index, Reason::Lifetime)),
            _ => None,
        });
        let seen = story.source_of(index).map(|it| (it, index, Reason::Seen));
        for (from, to, reason) in [seen, next.map(|&it| (index, it, reason)), lifetime].into_iter().flatten()
        {
            if events[from].thread != events[to].thread {
                causes[to].push((from, reason));
            }
        }
    }
    causes.into_iter().map(|it| it.into_iter().sorted_by_key(|(_, reason)| *reason).collect()).collect()
}

/// Whether `next` goes on with the access or the update of a step.
fn continues(story: &Story, mut step: Step, next: EventIndex) -> bool {
    let Some(trace) = story.trace else {
        // The next turn of a loop starts with a cell that this one had.
        let repeats =
            |it| story.cell(it) == story.cell(next) && (story.is_write(it) || !story.is_write(next));
        let is_whole =
            story.events[step.start].pc == story.events[next].pc && !story.instruction(next).op.tears();
        return is_whole && !step.any(repeats);
    };
    let step = &trace.events[step];
    let is_open = step[0].access().is_some_and(|it| it.form != Form::Ordinary)
        && step
            .iter()
            .all(|it| matches!(it.action, Action::Read { .. } | Action::Spurious { happens: false, .. }));
    // The halves of an exclusive pair are read one by one, and are atomic only if its store succeeds.
    let is_stored = || {
        let mut later = trace.events[next + 1..].iter().map(|it| &it.action);
        let end = later.find(|it| !matches!(it, Action::Spurious { happens: false, .. }));
        matches!(end, Some(Action::Write { access, .. }) if access.form == Form::Exclusive)
    };
    let (event, last) = (&trace.events[next], &step[step.len() - 1]);
    let is_high_half = |address| {
        let is_low = |it: &Access| it.form == Form::Exclusive && it.address + it.width.bytes() == address;
        event.calls == last.calls && last.access().is_some_and(is_low) && is_stored()
    };
    match &event.action {
        Action::Read { access, .. } => access.continues || is_high_half(access.address),
        Action::Write { access, .. } => access.continues || (is_open && access.form != Form::Ordinary),
        Action::Spurious { .. } => is_open,
        _ => false,
    }
}

pub(super) fn is_one_call(a: &Event, b: &Event) -> bool {
    a.library.is_some() && (a.thread, &a.library, a.calls_made) == (b.thread, &b.library, b.calls_made)
}
