//! Sets of one thread's events: what a value depends on, and what an access stays behind.
//!
//! Each set is stored once and named by a number, so that a register can carry one and a union is a look-up.

use std::ops::Range;
use std::rc::Rc;

use itertools::Itertools;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::times::{Stamps, Time, Times};

/// An event of a thread: its reads and joins count from 0, and its writes and spawns from [`FIRST_WRITE`].
pub(crate) type Ordinal = u32;
pub(crate) const FIRST_WRITE: Ordinal = 1 << 31;

/// Sorted runs that neither overlap nor touch.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Runs(SmallVec<[Range<Ordinal>; 2]>);

impl Runs {
    fn of(runs: impl IntoIterator<Item = Range<Ordinal>>) -> Runs {
        let runs = runs.into_iter().filter(|run| !run.is_empty());
        let join = |a: Range<Ordinal>, b: Range<Ordinal>| match b.start <= a.end {
            true => Ok(a.start..a.end.max(b.end)),
            false => Err((a, b)),
        };
        Runs(runs.coalesce(join).collect())
    }

    pub(crate) fn runs(&self) -> &[Range<Ordinal>] {
        &self.0
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = Ordinal> + '_ {
        self.0.iter().cloned().flatten()
    }

    pub(crate) fn meets(&self, range: Range<Ordinal>) -> bool {
        self.0.iter().any(|run| run.start < range.end && range.start < run.end)
    }

    #[inline]
    pub(super) fn includes(&self, part: &Runs) -> bool {
        part.0.iter().all(|part| self.0.iter().any(|run| run.start <= part.start && part.end <= run.end))
    }

    /// The numbers below `end` that it lacks.
    pub(crate) fn gaps(&self, end: Ordinal) -> impl Iterator<Item = Ordinal> + '_ {
        let starts = std::iter::once(0).chain(self.0.iter().map(|run| run.end));
        let ends = self.0.iter().map(|run| run.start).chain([end]);
        starts.zip(ends).flat_map(move |(start, stop)| start..stop.min(end))
    }

    fn union(&self, other: &Runs) -> Runs {
        Runs::of(self.0.iter().cloned().merge_by(other.0.iter().cloned(), |a, b| a.start <= b.start))
    }
}

/// The name of a set in [`Views`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct View(pub(super) u32);

impl View {
    pub(crate) const EMPTY: View = View(0);
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
struct Sets {
    /// They order any access.
    direct: Runs,
    /// Those, and the ones that order only a write: Arm's pick dependencies.
    any: Runs,
    /// The part that is left if a compare-and-swap fails instead, unless that is all.
    sure: Option<View>,
}

/// What stands for an event in a set.
#[derive(Debug)]
enum Naming {
    Ordinals,
    /// Its place among these of the running thread, which are sorted. The others are left out.
    Places(Rc<[Ordinal]>),
    Times(Times),
}

#[derive(Debug)]
pub(crate) struct Views {
    naming: Naming,
    sets: Vec<Sets>,
    names: FxHashMap<Sets, View>,
    unions: FxHashMap<(View, View), View>,
    runs: FxHashMap<(Ordinal, Ordinal), View>,
}

impl Default for Views {
    fn default() -> Views {
        let names = FxHashMap::from_iter([(Sets::default(), View::EMPTY)]);
        let (sets, unions, runs) = (vec![Sets::default()], FxHashMap::default(), FxHashMap::default());
        Views { naming: Naming::Ordinals, sets, names, unions, runs }
    }
}

impl Views {
    /// They have [`Views::time`] in place of [`Views::before`].
    pub(crate) fn of_times() -> Views {
        Views { naming: Naming::Times(Times::default()), ..Views::default() }
    }

    /// From now on, sets have only these events, each by its place among them.
    pub(crate) fn keep(&mut self, events: Rc<[Ordinal]>) {
        self.naming = Naming::Places(events);
    }

    /// Gives the times of the thread that is to run.
    #[inline]
    pub(crate) fn stamp(&mut self, stamps: Stamps) {
        if let Naming::Times(times) = &mut self.naming {
            times.stamps = stamps;
        }
    }

    /// That of the latest event which stays before a write, or before a read, that has this view.
    #[inline]
    pub(crate) fn time(&self, view: View, write: bool) -> Time {
        if let Naming::Times(times) = &self.naming { times.of(view)[usize::from(write)] } else { 0 }
    }

    /// The events that stay before a write, or before a read, that has this view.
    #[inline]
    pub(crate) fn before(&self, view: View, write: bool) -> &Runs {
        let sets = &self.sets[view.0 as usize];
        if write { &sets.any } else { &sets.direct }
    }

    pub(super) fn run(&mut self, events: Range<Ordinal>) -> View {
        let events = match &self.naming {
            Naming::Ordinals => events,
            _ if events.is_empty() => return View::EMPTY,
            Naming::Places(kept) => {
                let place = |event| kept.partition_point(|&it| it < event) as Ordinal;
                place(events.start)..place(events.end)
            }
            Naming::Times(times) => return times.starting_at(events.start),
        };
        let key = (events.start, events.end);
        if let Some(&view) = self.runs.get(&key) {
            return view;
        }
        let runs = Runs::of([events]);
        let view = self.name(Sets { direct: runs.clone(), any: runs, sure: None });
        self.runs.insert(key, view);
        view
    }

    #[inline]
    pub(super) fn union(&mut self, a: View, b: View) -> View {
        if a == b || b == View::EMPTY {
            a
        } else if a == View::EMPTY {
            b
        } else {
            self.merge(a, b)
        }
    }

    pub(super) fn all<const N: usize>(&mut self, views: [View; N]) -> View {
        views.into_iter().fold(View::EMPTY, |all, view| self.union(all, view))
    }

    fn merge(&mut self, a: View, b: View) -> View {
        if let Naming::Times(times) = &mut self.naming {
            return times.union(a, b);
        }
        if let Some(&view) = self.unions.get(&(a, b)) {
            return view;
        }
        let [first, second] = [a, b].map(|view| &self.sets[view.0 as usize]);
        let (direct, any) = (first.direct.union(&second.direct), first.any.union(&second.any));
        let sure = first.sure.or(second.sure).map(|_| self.union(self.sure(a), self.sure(b)));
        let sets = Sets { direct, any, sure };
        let view = self.name(sets);
        self.unions.insert((a, b), view);
        view
    }

    /// As a pick dependency.
    pub(super) fn picked(&mut self, view: View) -> View {
        match (view, &mut self.naming) {
            (View::EMPTY, _) => view,
            (_, Naming::Times(times)) => times.picked(view),
            _ => {
                let sure = self.sets[view.0 as usize].sure.map(|sure| self.picked(sure));
                self.name(Sets { direct: Runs::default(), any: self.before(view, true).clone(), sure })
            }
        }
    }

    /// With its pick dependencies as full ones, as a branch or a write passes them on.
    #[inline]
    pub(super) fn firm(&mut self, view: View) -> View {
        if let Naming::Times(times) = &self.naming {
            return times.firm(view);
        }
        let Sets { direct, any, sure } = &self.sets[view.0 as usize];
        if direct == any && sure.is_none() {
            return view;
        }
        let (any, sure) = (any.clone(), sure.map(|sure| self.firm(sure)));
        self.name(Sets { direct: any.clone(), any, sure })
    }

    /// The part that does not rest on the success of a compare-and-swap.
    #[inline]
    pub(super) fn sure(&self, view: View) -> View {
        self.sets[view.0 as usize].sure.unwrap_or(view)
    }

    /// The same events, all of which rest on one.
    pub(super) fn unsure(&mut self, view: View) -> View {
        self.name(Sets { sure: Some(View::EMPTY), ..self.sets[view.0 as usize].clone() })
    }

    /// The same events, none of which does.
    #[inline]
    pub(super) fn assured(&mut self, view: View) -> View {
        if let Naming::Times(_) = self.naming {
            return view;
        }
        match &self.sets[view.0 as usize] {
            Sets { sure: None, .. } => view,
            sets => self.name(Sets { sure: None, ..sets.clone() }),
        }
    }

    pub(super) fn includes(&mut self, view: View, part: View) -> bool {
        self.union(view, part) == view
    }

    fn name(&mut self, mut sets: Sets) -> View {
        let is_all = |sure: &mut View| {
            let part = &self.sets[sure.0 as usize];
            part.direct == sets.direct && part.any == sets.any
        };
        sets.sure.take_if(is_all);
        *self.names.entry(sets).or_insert_with_key(|sets| {
            self.sets.push(sets.clone());
            View(self.sets.len() as u32 - 1)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn equal_sets_have_one_name() {
        let mut views = Views::default();
        let [low, high, far] = [0..2, 2..5, 7..8].map(|run| views.run(run));
        assert_eq!(views.union(high, low), views.run(0..5));
        let all = views.all([far, low, high]);
        assert_eq!(views.before(all, false).gaps(10).collect_vec(), [5, 6, 8, 9]);
        assert!(views.includes(all, high) && !views.includes(high, all));
    }

    #[test]
    fn what_is_unsure_stays_so_in_a_union() {
        let mut views = Views::default();
        let [first, second] = [0..1, 1..2].map(|run| views.run(run));
        let unsure = views.unsure(first);
        let both = views.union(unsure, second);
        assert_eq!((views.sure(both), views.assured(both)), (second, views.run(0..2)));
        assert_eq!(views.union(both, first), views.run(0..2));
    }

    #[test]
    fn a_pick_orders_only_writes() {
        let mut views = Views::default();
        let read = views.run(3..4);
        let picked = views.picked(read);
        assert!(views.before(picked, true).meets(3..4) && !views.before(picked, false).meets(3..4));
        assert_eq!(views.firm(picked), read);
    }
}
