//! The shortest interleaving with a failure, where the search of machine code met a longer execution first.

use std::time::{Duration, Instant};

use super::examined::Examined;
use crate::base::arch::MemoryModel;
use crate::engines::explore::Options;
use crate::engines::unfold::{self, Failure, Job, Trace};
use crate::judge::explain::deciding::Decision;
use crate::judge::explain::timeline::Timeline;
use crate::judge::explain::{Detail, change};

/// How many branches are looked at, and for how long in the short form.
const MOST_BRANCHES: u64 = 4000;
const SHORT_BUDGET: Duration = Duration::from_secs(1);
/// A program whose failure takes more events than this is too large to search again.
const MOST_EVENTS: usize = 2000;

/// One that fails in the same way, if it is shorter, or if `examined` has a reordering by the way.
pub(super) fn interleaving(job: &Job, examined: &Examined, detail: Detail) -> Option<Trace> {
    let known = examined.trace;
    let is_late = job.options.deadline.is_some_and(|deadline| deadline <= Instant::now());
    if is_late || known.threads.len() < 2 || known.events.len() > MOST_EVENTS {
        return None;
    }
    let limited = change::limited(job.options, SHORT_BUDGET, detail);
    let options = &Options { first_failure: false, most_steps: Some(MOST_BRANCHES), ..limited };
    let model = if job.model.is_language() { job.model } else { MemoryModel::Sc };
    let is_in_order = |it: &Examined| it.is_interleaving && it.chains.is_empty();
    unfold::search(&Job { model, options, ..*job }).failures.into_iter().find(|trace| {
        is_alike(&trace.failure, &known.failure)
            && (trace.events.len() < known.events.len() || !is_in_order(examined))
            && Examined::bare(job, trace)
                .is_ok_and(|it| is_in_order(&it) && (is_decided(&it) || !is_decided(examined)))
    })
}

/// A shorter execution may lack the write that its deciding read missed.
fn is_decided(examined: &Examined) -> bool {
    let story = examined.story();
    Decision::find(&story, &Timeline::new(&story)).is_some()
}

fn is_alike(a: &Failure, b: &Failure) -> bool {
    match (a, b) {
        (Failure::Crash { crash: a, .. }, Failure::Crash { crash: b, .. }) => a == b,
        _ => std::mem::discriminant(a) == std::mem::discriminant(b),
    }
}
