//! The one read that decides an interleaving: had it come on the other side of a write, there would be no failure.
//!
//! Where the program can be run, each candidate is tried. In machine code it is recognised by its pattern.

use std::collections::HashMap;

use itertools::Itertools;

use super::story::{Story, Wording};
use super::timeline::Timeline;
use crate::engines::reference::Stepper;
use crate::engines::unfold::{Action, Form};
use crate::program::Op;
use crate::program::execution::{EventIndex, Failure};

/// How many reads of each sort are tried.
const MOST_TRIED: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Pattern {
    /// It is a load-exclusive after the load-exclusive `first`, and the store uses the value of that one.
    Renewed { first: EventIndex },
    /// It is of an update, and finds the value of `first` again. What `stale` read meanwhile has changed.
    Aba { first: EventIndex, stale: EventIndex },
    /// Its thread then overwrites the rival with `store`.
    Lost { store: EventIndex },
    /// It comes before the rival.
    Early,
    /// It sees the rival.
    Late,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Decision {
    pub read: EventIndex,
    /// A write of another thread.
    pub rival: EventIndex,
    pub pattern: Pattern,
    /// With the two the other way round, the program was run to its end without a failure.
    is_checked: bool,
}

impl Decision {
    /// None if it is no interleaving, or if chance decides it.
    pub(super) fn find(story: &Story, timeline: &Timeline) -> Option<Decision> {
        if !timeline.is_interleaving || story.by_chance().next().is_some() {
            return None;
        }
        let search = Search { story, timeline, past: timeline.past(ends(story, timeline), None) };
        let patterns = search.patterns();
        if matches!(story.failure, Failure::Race { .. }) {
            return patterns.first().copied();
        }
        if story.trace.is_some() {
            let likely = || search.others().take(MOST_TRIED).find(|it| search.is_likely(it));
            return patterns.first().copied().or_else(likely);
        }
        let passes = |steps: Vec<usize>| {
            let accesses = steps.into_iter().filter(|&it| story.cell(timeline.steps[it].start).is_some());
            Stepper::passes(story.program, accesses.map(|it| timeline.thread(it)))
        };
        if passes((0..timeline.steps.len()).collect()) {
            return None;
        }
        let mut all = patterns.iter().copied().chain(search.others().take(MOST_TRIED));
        let checked = all.find(|it| search.swapped(it).is_some_and(&passes));
        checked.map(|it| Decision { is_checked: true, ..it }).or(patterns.first().copied())
    }

    /// Those that its sentence speaks of.
    pub(super) fn events(&self) -> Vec<EventIndex> {
        let more = match self.pattern {
            Pattern::Renewed { first } => vec![first],
            Pattern::Aba { first, stale } => vec![first, stale],
            Pattern::Lost { store } => vec![store],
            Pattern::Early | Pattern::Late => Vec::new(),
        };
        [vec![self.read, self.rival], more].concat()
    }

    pub(super) fn sentence(&self, words: &dyn Wording, number: impl Fn(EventIndex) -> usize) -> String {
        let (read, rival) = (words.whose_access(self.read), words.whose_access(self.rival));
        let why = match self.pattern {
            Pattern::Renewed { first } => format!(
                "a second reservation hides an update. {read} takes it after {rival}, so the \
                 store-conditional succeeds with a value worked out from step {}",
                number(first)
            ),
            Pattern::Aba { first, stale } => format!(
                "{}. That is the value of step {} again (ABA), but what step {} read has changed",
                words.sighting(self.read),
                number(first),
                number(stale)
            ),
            Pattern::Lost { store } => {
                format!("{read} came before {rival}, which step {} overwrites: a lost update", number(store))
            }
            Pattern::Early => format!("{read} came before {rival}"),
            Pattern::Late => words.sighting(self.read),
        };
        let is_sure = self.is_checked || matches!(self.pattern, Pattern::Renewed { .. });
        format!("step {} {} it: {why}", number(self.read), if is_sure { "decides" } else { "likely decides" })
    }
}

fn ends(story: &Story, timeline: &Timeline) -> Vec<usize> {
    story.ends().into_iter().map(|event| timeline.positions[event]).collect()
}

struct Search<'a> {
    story: &'a Story<'a>,
    timeline: &'a Timeline,
    /// By step, whether the failure follows from it.
    past: Vec<bool>,
}

impl Search<'_> {
    /// Whether it is an access that the user wrote, to something that is alive.
    fn is_own(&self, event: EventIndex) -> bool {
        let Some(trace) = self.story.trace else { return self.story.cell(event).is_some() };
        let traced = &trace.events[event];
        traced.access().is_some_and(|it| !it.freed)
            && traced.library.as_ref().is_none_or(|name| name.starts_with("__"))
            && !self.story.is_padding(event)
    }

    /// The write of another thread that has this place in the coherence order of an event's cell.
    fn rival(&self, event: EventIndex, position: usize) -> Option<EventIndex> {
        let write = *self.timeline.writes.get(&(self.story.cell(event)?, position))?;
        (self.story.events[write].thread != self.story.events[event].thread && self.is_own(write))
            .then_some(write)
    }

    /// The well-known ways to go wrong, the earliest first.
    fn patterns(&self) -> Vec<Decision> {
        let (story, mut loads, mut found) = (self.story, HashMap::new(), Vec::new());
        for (_, step) in self.timeline.steps.iter().enumerate().filter(|(it, _)| self.past[*it]) {
            for event in step.clone().filter(|&it| self.is_own(it)) {
                let key = (story.events[event].thread, story.cell(event));
                // A wide load may be an update that stores what it found.
                let restores =
                    |read: &EventIndex| step.contains(read) && story.value(*read) == story.value(event);
                let decision = if story.is_write(event) && loads.get(&key).is_some_and(restores) {
                    None
                } else if story.is_write(event) {
                    loads.remove(&key).and_then(|read| self.lost(read, event))
                } else {
                    let store = (event..step.end).find(|&it| story.is_write(it) && story.cell(it) == key.1);
                    loads
                        .insert(key, event)
                        .zip(store)
                        .and_then(|(first, store)| self.again(first, event, store))
                };
                found.extend(decision);
            }
            if found.len() >= MOST_TRIED {
                break;
            }
        }
        found
    }

    fn lost(&self, read: EventIndex, store: EventIndex) -> Option<Decision> {
        let before = self.story.position(store) - 1;
        let rival = self.rival(store, before).filter(|_| self.story.position(read) < before)?;
        let decision = Decision { read, rival, pattern: Pattern::Lost { store }, is_checked: false };
        (self.story.value(rival) != self.story.value(read)).then_some(decision)
    }

    /// For an update, of a cell that its thread has read before.
    fn again(&self, first: EventIndex, read: EventIndex, store: EventIndex) -> Option<Decision> {
        let (story, positions) = (self.story, &self.timeline.positions);
        let rival = self
            .rival(read, story.position(read))
            .filter(|_| story.position(first) < story.position(read))?;
        let is_stale = |&it: &EventIndex| {
            let change = self.rival(it, story.position(it) + 1).filter(|_| !story.is_write(it));
            positions[it] != positions[first]
                && change.is_some_and(|change| positions[change] < positions[read])
        };
        let pattern = if self.renews(first, read, store) {
            Pattern::Renewed { first }
        } else if self.comes_back(first, read) && story.value(store) != story.value(read) {
            Pattern::Aba { first, stale: (first..read).find(is_stale)? }
        } else {
            return self.lost(first, store).filter(|_| self.is_store_after(first, read, store));
        };
        Some(Decision { read, rival, pattern, is_checked: false })
    }

    /// Whether two reads of a cell see one value, and it had another in between.
    fn comes_back(&self, first: EventIndex, second: EventIndex) -> bool {
        let story = self.story;
        let between = story.position(first) + 1..story.position(second);
        let mut writes = between.filter_map(|it| self.timeline.writes.get(&(story.cell(first)?, it)));
        story.value(first) == story.value(second) && writes.any(|&it| story.value(it) != story.value(first))
    }

    /// Whether an update is only how a store is made, as on x86, of a value that comes from the load `first`.
    fn is_store_after(&self, first: EventIndex, read: EventIndex, store: EventIndex) -> bool {
        match self.story.trace.map(|it| &it.events[store].data_from) {
            Some(sources) => sources.contains(&first) && !sources.contains(&read),
            None => matches!(self.story.instruction(store).op, Op::Rmw { dst: None, .. }),
        }
    }

    /// A loop's next turn is no second reservation, and nor is a compare-and-swap that expects what it read before.
    fn renews(&self, first: EventIndex, second: EventIndex, store: EventIndex) -> bool {
        let Some(events) = self.story.trace.map(|it| &it.events) else { return false };
        let reserves = |it: EventIndex| events[it].access().is_some_and(|it| it.form == Form::Exclusive);
        reserves(first)
            && reserves(second)
            && events[first].calls != events[second].calls
            && events[first..second].iter().all(|it| matches!(it.action, Action::Read { .. }))
            && events[store].data_from.contains(&first)
            && self.story.value(first) != self.story.value(second)
    }

    /// Each read beside another thread's write of another value, the latest first.
    fn others(&self) -> impl Iterator<Item = Decision> {
        let (story, steps) = (self.story, self.timeline.steps.iter().enumerate().rev());
        let events = steps.filter(|(it, _)| self.past[*it]).flat_map(|(_, step)| step.clone());
        events.filter(move |&it| self.is_own(it) && !story.is_write(it)).flat_map(move |read| {
            let missed = self.rival(read, story.position(read) + 1);
            let missed = missed.filter(|&it| story.value(it) != story.value(read));
            let rivals = [(missed, Pattern::Early), (self.rival(read, story.position(read)), Pattern::Late)];
            rivals.into_iter().filter_map(move |(rival, pattern)| {
                Some(Decision { read, rival: rival?, pattern, is_checked: false })
            })
        })
    }

    /// A look too early is no mistake if it is repeated. To see another thread's store is one only where that has
    /// replaced the reader's own, with nothing to order the two.
    fn is_likely(&self, decision: &Decision) -> bool {
        let (&Decision { read, rival, pattern, .. }, story, timeline) = (decision, self.story, self.timeline);
        let (thread, positions) = (story.events[read].thread, &timeline.positions);
        if pattern == Pattern::Late {
            let own = story.cell(read).and_then(|it| timeline.writes.get(&(it, story.position(rival) - 1)));
            let own = own.filter(|&&it| story.events[it].thread == thread).map(|&it| positions[it]);
            return story.is_write(timeline.steps[positions[rival]].start)
                && own.is_some_and(|own| !timeline.past([positions[rival]], Some(own))[own]);
        }
        let later = timeline.steps[positions[read]].end..story.events.len();
        let mut later = later.take_while(|&it| story.events[it].thread == thread);
        later.all(|it| story.cell(it) != story.cell(read)) && self.swapped(decision).is_some()
    }

    /// The steps, with the read on the other side of its rival. None if something holds it where it is.
    fn swapped(&self, &Decision { read, rival, pattern, .. }: &Decision) -> Option<Vec<usize>> {
        let timeline = self.timeline;
        let (read, rival) = (timeline.positions[read], timeline.positions[rival]);
        let is_early = matches!(pattern, Pattern::Early | Pattern::Lost { .. });
        let first =
            timeline.past(timeline.before(read).into_iter().chain(is_early.then_some(rival)), Some(read));
        let place = |&it: &usize| (!first[it], it != read);
        (!first[read] && first[rival] == is_early).then(|| (0..first.len()).sorted_by_key(place).collect())
    }
}
