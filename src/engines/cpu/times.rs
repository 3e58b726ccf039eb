//! Views for a simulation, where each event has a time: a set of events is then only the latest of theirs.

use rustc_hash::FxHashMap;

use super::views::{FIRST_WRITE, Ordinal, View};

/// A place in the one order of all accesses that a machine's model asks for. The initial values have 0.
pub(crate) type Time = u32;
/// No event may be later.
pub(crate) const LAST_TIME: Time = PAIR - (1 << 24);

/// Set in the name of a view that holds a write back for longer than a read.
const PAIR: u32 = 1 << 31;

/// The times of one thread's reads, and of its writes.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Stamps {
    last: [Time; 2],
    latest: [Time; 2],
}

impl Stamps {
    pub(crate) fn add(&mut self, write: bool, time: Time) {
        let kind = usize::from(write);
        (self.last[kind], self.latest[kind]) = (time, self.latest[kind].max(time));
    }
}

#[derive(Debug, Default)]
pub(super) struct Times {
    /// Those of the thread that is running.
    pub stamps: Stamps,
    pairs: Vec<[Time; 2]>,
    names: FxHashMap<[Time; 2], View>,
}

impl Times {
    /// What the view holds a read back to, and a write.
    #[inline]
    pub(super) fn of(&self, view: View) -> [Time; 2] {
        if view.0 & PAIR == 0 { [view.0; 2] } else { self.pairs[(view.0 - PAIR) as usize] }
    }

    /// The interpreter asks only for all events of a kind so far, or for the pieces of the last access.
    pub(super) fn starting_at(&self, first: Ordinal) -> View {
        let times = if first.is_multiple_of(FIRST_WRITE) { self.stamps.latest } else { self.stamps.last };
        View(times[usize::from(first >= FIRST_WRITE)])
    }

    #[inline]
    pub(super) fn union(&mut self, a: View, b: View) -> View {
        let (a, b) = (self.of(a), self.of(b));
        self.name([a[0].max(b[0]), a[1].max(b[1])])
    }

    pub(super) fn picked(&mut self, view: View) -> View {
        self.name([0, self.of(view)[1]])
    }

    #[inline]
    pub(super) fn firm(&self, view: View) -> View {
        View(self.of(view)[1])
    }

    #[inline]
    fn name(&mut self, times: [Time; 2]) -> View {
        if times[0] == times[1] {
            return View(times[0]);
        }
        *self.names.entry(times).or_insert_with(|| {
            self.pairs.push(times);
            View(PAIR + self.pairs.len() as u32 - 1)
        })
    }
}
