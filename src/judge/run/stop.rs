//! Why a search ends early, and how that is told.

use std::time::Instant;

use crate::base::interrupt;
use crate::engines::explore::{self, Limit};
use crate::engines::unfold::Cut;
use crate::program::Program;

const BUG: &str = "This is a bug in litmus: please report it";

/// Why no more work should start, if that is so.
pub(crate) fn requested(options: &explore::Options) -> Option<Limit> {
    let late = options.deadline.is_some_and(|deadline| Instant::now() >= deadline);
    if interrupt::requested() { Some(Limit::Interrupted) } else { late.then_some(Limit::Timeout) }
}

/// What cut a search short, and what to do about it.
pub(super) fn reason(limit: Limit, program: &Program, options: &explore::Options) -> String {
    let origin = |thread: usize, pc: u32| {
        let origin = program.threads[thread].code.get(pc as usize).map(|instruction| instruction.origin);
        let origin = origin.unwrap_or_default();
        let line = if origin.line > 0 { format!(", line {}", origin.line) } else { String::new() };
        (format!("thread {}{line}", program.threads[thread].name), origin.listing)
    };
    match limit {
        Limit::Interrupted => "interrupted".to_owned(),
        Limit::Timeout => "out of time: raise --timeout".to_owned(),
        Limit::Unsupported { thread, pc } => {
            let (place, listing) = origin(thread, pc);
            let text = listing.and_then(|index| program.listing.get(index as usize));
            format!("`{}` is not modelled ({place})", text.map_or("an instruction", |text| text.trim()))
        }
        Limit::Unroll { thread, pc } => {
            format!(
                "a loop takes more than {} turns ({}): raise --unroll",
                options.unroll,
                origin(thread, pc).0
            )
        }
        Limit::Wait { thread, pc } => format!(
            "other threads can react to any number of turns of a wait ({}): raise --unroll to search \
             further, or give the loop a count",
            origin(thread, pc).0
        ),
        Limit::Events(most) => format!("an execution has more than {most} accesses: make the test smaller"),
        Limit::NoExecution => format!("the search found no execution at all. {BUG}"),
        Limit::Unreplayed(cause) => unreplayed(&cause),
    }
}

/// The same for a search of machine code. `place` names an instruction, given with the calls that led to it.
pub(crate) fn cut(cut: &Cut, options: &explore::Options, place: impl Fn(&[u64]) -> Option<String>) -> String {
    match cut {
        Cut::Interrupted => reason(Limit::Interrupted, &Program::default(), options),
        Cut::Timeout => reason(Limit::Timeout, &Program::default(), options),
        Cut::NoExecution => "every execution breaks an assumption, so nothing was checked".to_owned(),
        Cut::At { calls, obstacle } => {
            place(calls).map_or_else(|| obstacle.to_string(), |place| format!("{obstacle} ({place})"))
        }
    }
}

pub(crate) fn unreplayed(cause: &dyn std::fmt::Display) -> String {
    format!("a failure was found, and does not replay: {cause}. {BUG}")
}
