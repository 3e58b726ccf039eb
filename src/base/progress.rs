//! How far some work has come. The work writes it, and whoever wants to show it reads it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

#[derive(Debug, Default)]
pub(crate) struct Progress {
    position: AtomicU64,
    length: AtomicU64,
    message: Mutex<String>,
    /// The steps that are under way, by when they began.
    steps: Mutex<Vec<(Instant, String)>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Progress {
    pub(crate) fn set_length(&self, steps: u64) {
        self.length.store(steps, Relaxed);
    }

    pub(crate) fn set_position(&self, steps: u64) {
        self.position.store(steps, Relaxed);
    }

    pub(crate) fn inc(&self, steps: u64) {
        self.position.fetch_add(steps, Relaxed);
    }

    /// Does one step, of several that may be under way, and counts it.
    pub(crate) fn step<T>(&self, name: &str, work: impl FnOnce() -> T) -> T {
        let step = (Instant::now(), name.to_owned());
        lock(&self.steps).push(step.clone());
        let done = work();
        lock(&self.steps).retain(|other| *other != step);
        self.inc(1);
        done
    }

    /// What is being worked on, in place of the name of the oldest step.
    pub(crate) fn set_message(&self, message: impl Into<String>) {
        *lock(&self.message) = message.into();
    }

    pub(crate) fn position(&self) -> u64 {
        self.position.load(Relaxed)
    }

    pub(crate) fn length(&self) -> u64 {
        self.length.load(Relaxed)
    }

    pub(crate) fn message(&self) -> String {
        let oldest = lock(&self.steps).first().map(|(_, name)| name.clone());
        let message = lock(&self.message).clone();
        if message.is_empty() { oldest.unwrap_or_default() } else { message }
    }

    /// Of the steps under way, the last that had begun by `then`.
    pub(crate) fn step_at(&self, then: Instant) -> Option<String> {
        lock(&self.steps).iter().rfind(|(began, _)| *began <= then).map(|(_, name)| name.clone())
    }
}
