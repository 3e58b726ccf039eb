//! What one search of one build gives, and of a failure what guides the next change.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;

use crate::engines::reference::{self, ReplayError};
use crate::engines::unfold::{self, Cut, Job, Obstacle, Report, Trace};
use crate::judge::explain::traced::program::place;
use crate::judge::run::{stop_cut, stop_unreplayed};
use crate::program::{Operation, Order};
use crate::translate::emit::operation_of;

#[derive(Clone)]
pub(super) enum Outcome {
    Passes,
    Fails(Arc<Failure>),
    /// C's model says nothing of this program, for this reason.
    Unjudged(String),
    /// The search was cut short, for this reason.
    Unknown(String),
    /// The compiler refused the changed text.
    Unbuilt(String),
}

impl Outcome {
    /// Only a search that is complete, and has an execution, passes.
    pub(super) fn of(job: &Job, report: &Report, operations: &[Operation]) -> Outcome {
        if let Some(trace) = report.failures.first() {
            return match Failure::of(job, trace, operations) {
                Ok(failure) => Outcome::Fails(Arc::new(failure)),
                Err(cause) => Outcome::Unknown(stop_unreplayed(&cause)),
            };
        }
        let cut = report.cut_short.clone().or((report.executions == 0).then_some(Cut::NoExecution));
        let Some(cut) = cut else { return Outcome::Passes };
        let reason = stop_cut(&cut, job.options, |calls| place(job.executable, calls));
        match cut {
            Cut::At { obstacle: Obstacle::Assembly, .. } if job.model.is_language() => {
                Outcome::Unjudged(reason)
            }
            _ => Outcome::Unknown(reason),
        }
    }

    pub(super) fn objects(&self) -> bool {
        !matches!(self, Outcome::Passes | Outcome::Unjudged(_))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Breadth {
    /// The accesses that no interleaving gives, and those that lead from one side of a race to the other.
    Near,
    /// Every access of the execution, since a compiler may have moved one.
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Cause {
    /// Nothing in the execution is reordered.
    Logic,
    Race,
    Reordering,
}

type Line = (PathBuf, u32);

pub(super) struct Failure {
    pub cause: Cause,
    /// It is a race in an interleaving, and no atomic passes a value on the way from one access to the other.
    /// So there is nothing for an order or a fence to work through.
    pub is_beyond_order: bool,
    /// Those of a backend that it goes through.
    pub operations: BTreeSet<Operation>,
    near: BTreeSet<Line>,
    all: BTreeSet<Line>,
}

impl Failure {
    fn of(job: &Job, trace: &Trace, operations: &[Operation]) -> Result<Failure, ReplayError> {
        let replayed = reference::traced::replay(trace, job.model)?;
        let places = |events: Vec<usize>| {
            let calls = events.into_iter().flat_map(|event| &trace.events[event].calls).unique();
            calls.flat_map(|&address| job.executable.places(address)).collect_vec()
        };
        let near = places(replayed.knots().chain(replayed.racing()).flatten().copied().collect());
        let all = places((0..trace.events.len()).collect());
        let called = all.iter().filter_map(|place| operation_of(place.function.as_ref()?));
        let operations = operations.iter().copied().chain(called).collect();
        let [near, all] = [near, all].map(|places| {
            let lines = places.into_iter().filter_map(|place| place.file.zip(place.line)).unique();
            lines.filter_map(|(file, line)| Some((file.canonicalize().ok()?, line))).collect()
        });
        let cause = match trace.failure {
            unfold::Failure::Race { .. } => Cause::Race,
            _ if replayed.knots().next().is_none() => Cause::Logic,
            _ => Cause::Reordering,
        };
        let is_atomic =
            |event: usize| trace.events[event].access().is_some_and(|it| it.order != Order::Plain);
        let passes_value = |&read: &usize| is_atomic(read) && trace.source(read).is_some_and(is_atomic);
        let is_beyond_order = replayed.knots().next().is_none()
            && replayed.racing().is_some_and(|way| !way.iter().any(passes_value));
        Ok(Failure { cause, is_beyond_order, operations, near, all })
    }

    /// Of each access, and of each call that led to it.
    pub(super) fn lines(&self, breadth: Breadth) -> impl Iterator<Item = &Line> {
        if breadth == Breadth::Near { self.near.iter() } else { self.all.iter() }
    }
}
