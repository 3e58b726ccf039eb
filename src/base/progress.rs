//! How far some work has come. The work writes it, and whoever wants to show it reads it.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

#[derive(Debug, Default)]
pub(crate) struct Progress {
    position: AtomicU64,
    length: AtomicU64,
    message: Mutex<String>,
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

    /// What is being worked on.
    pub(crate) fn set_message(&self, message: impl Into<String>) {
        *self.message.lock().unwrap_or_else(PoisonError::into_inner) = message.into();
    }

    pub(crate) fn position(&self) -> u64 {
        self.position.load(Relaxed)
    }

    pub(crate) fn length(&self) -> u64 {
        self.length.load(Relaxed)
    }

    pub(crate) fn message(&self) -> String {
        self.message.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}
