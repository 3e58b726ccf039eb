//! How far the searches that are under way have got, for another thread to show.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Instant;

/// Any number of searches can share one. Each appears after its first millisecond or so.
#[derive(Debug, Default)]
pub(crate) struct Meter {
    searches: Mutex<Vec<Weak<Mutex<Reading>>>>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub started: Instant,
    pub executions: u64,
    /// The part of the search that is done, from 0 to 1. It takes the options of each choice to lead to
    /// equal work (Knuth's estimate), so it can be far out.
    pub share: f64,
}

/// One search's entry in a meter, which goes when this is dropped.
pub(crate) struct Gauge(Arc<Mutex<Reading>>);

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Meter {
    pub(crate) const fn new() -> Meter {
        Meter { searches: Mutex::new(Vec::new()) }
    }

    /// The search that has been running for longest.
    pub(crate) fn oldest(&self) -> Option<Reading> {
        lock(&self.searches).iter().find_map(Weak::upgrade).map(|reading| *lock(&reading))
    }

    pub(crate) fn start(&self) -> Gauge {
        let reading = Arc::new(Mutex::new(Reading { started: Instant::now(), executions: 0, share: 0.0 }));
        let mut searches = lock(&self.searches);
        searches.retain(|search| search.strong_count() > 0);
        searches.push(Arc::downgrade(&reading));
        Gauge(reading)
    }
}

impl Gauge {
    /// For a search that cannot tell how much is left.
    pub(crate) fn set(&self, executions: u64) {
        lock(&self.0).executions = executions;
    }

    pub(super) fn add(&self, executions: u64, share: f64) {
        let mut reading = lock(&self.0);
        reading.executions += executions;
        reading.share = (reading.share + share).min(1.0);
    }
}
