//! How an execution ends: the failure in one line, and the places that it is at.

use itertools::Itertools;

use super::scene::{Scene, call_name};
use crate::base::text::counted;
use crate::engines::unfold::{Access, Action, Awaited, Crash, Failure, GARBAGE, Waiter, behind_kernel_word};
use crate::judge::explain::story::Wording;
use crate::program::execution::EventIndex;
use crate::program::findings::{Finding, FindingKind};

/// How many waiting threads a headline names, and how many variables of one.
const MOST_NAMED: usize = 3;
/// An address this near to an object's, or to garbage, is taken to come from it.
const NEAR: u64 = 4096;

/// A thread that fails, or waits for ever.
pub(super) struct Ending<'a> {
    pub thread: usize,
    pub calls: &'a [u64],
    pub action: String,
    /// It only waits for the end of another.
    pub is_bystander: bool,
}

pub(super) fn finding(scene: &Scene) -> Finding {
    let (kind, calls) = match &scene.trace.failure {
        Failure::Crash { thread, calls, .. } => (FindingKind::Fault, last_known(scene, *thread, calls)),
        Failure::Race { second, .. } => (FindingKind::Race, &scene.trace.events[*second].calls[..]),
        Failure::Hang { waiting } => (FindingKind::Hang, &culprits(waiting)[0].calls[..]),
        Failure::Forbidden { .. } => (FindingKind::Forbidden, &[][..]),
    };
    let position = scene.sources.own(calls).and_then(|line| line.position);
    let (file, line) = position.map(|(file, line)| (file.display().to_string(), line)).unzip();
    Finding { file, line, ..Finding::new(kind, headline(scene)) }
}

/// A thread that has jumped to nowhere, in a tail call, was last seen at its last event.
fn last_known<'a>(scene: &Scene<'a>, thread: usize, calls: &'a [u64]) -> &'a [u64] {
    let last = scene.trace.events.iter().rfind(|event| event.thread == thread);
    let is_jump = matches!(scene.trace.failure, Failure::Crash { crash: Crash::Jump { .. }, .. });
    last.filter(|_| is_jump && scene.sources.lines(calls).is_empty()).map_or(calls, |event| &event.calls)
}

/// Those that wait for more than the end of another.
fn culprits(waiting: &[Waiter]) -> Vec<&Waiter> {
    let own = waiting.iter().filter(|it| matches!(it.awaited, Awaited::Cells(_))).collect_vec();
    if own.is_empty() { waiting.iter().collect() } else { own }
}

pub(super) fn headline(scene: &Scene) -> String {
    let who = |thread: usize, calls| {
        let place = scene.sources.exact(calls).map_or_else(String::new, |place| format!(" ({place})"));
        format!("{}{place}", scene.names.threads[thread])
    };
    match &scene.trace.failure {
        Failure::Crash { thread, calls, crash, address, .. } => {
            format!(
                "{} in {}",
                fault(scene, crash, *address),
                who(*thread, last_known(scene, *thread, calls))
            )
        }
        Failure::Race { first, second } => {
            format!("data race between {} and {}", scene.whose_access(*first), scene.whose_access(*second))
        }
        Failure::Hang { waiting } => {
            let culprits = culprits(waiting);
            let is_deadlock = culprits.len() > 1 && culprits.iter().all(|it| blocking_call(it).is_some());
            let mut names =
                culprits.iter().take(MOST_NAMED).map(|it| who(it.thread, &it.calls)).collect_vec();
            names.extend(
                (culprits.len() > MOST_NAMED).then(|| counted((culprits.len() - MOST_NAMED) as u64, "other")),
            );
            let verb = if culprits.len() == 1 { "waits" } else { "wait" };
            format!("{}: {} {verb} for ever", if is_deadlock { "deadlock" } else { "hang" }, listed(names))
        }
        Failure::Forbidden { .. } => "forbidden outcome".to_owned(),
    }
}

fn listed(mut names: Vec<String>) -> String {
    let last = names.pop().unwrap_or_default();
    if names.is_empty() { last } else { format!("{} and {last}", names.join(", ")) }
}

pub(super) fn fault(scene: &Scene, crash: &Crash, address: Option<u64>) -> String {
    let is_garbage = |address: u64| address.abs_diff(u64::from_le_bytes([GARBAGE; 8])) < NEAR;
    let object = address.and_then(|address| scene.names.whole(address));
    match (crash, object) {
        (Crash::UseAfterFree | Crash::DoubleFree, Some(object)) => format!("{crash} of {object}"),
        (Crash::Unwritten, Some(_)) if let Some(address) = address => {
            format!("read of {}, which was never written,", scene.names.scalar(address))
        }
        (Crash::DeadStack, Some(object)) => format!("use of {object} after its thread has ended"),
        (&Crash::Wild { address }, _) if is_garbage(address) => {
            "access through a pointer that was never written".to_owned()
        }
        (&Crash::Jump { address }, _) if is_garbage(address) => {
            "call through a pointer that was never written".to_owned()
        }
        (&Crash::Wild { address }, _) => {
            let before = scene.trace.blocks.iter().filter(|it| it.addresses.start <= address);
            match before.max_by_key(|it| it.addresses.start).filter(|it| address < it.addresses.end + NEAR) {
                Some(block) => format!(
                    "access to byte {} of a block of {}, allocated{},",
                    address - block.addresses.start,
                    counted(block.addresses.end - block.addresses.start, "byte"),
                    scene
                        .sources
                        .place(&block.allocated.1)
                        .map_or_else(String::new, |it| format!(" at {it}")),
                ),
                None => crash.to_string(),
            }
        }
        _ => crash.to_string(),
    }
}

pub(super) fn endings<'a>(scene: &Scene<'a>) -> Vec<Ending<'a>> {
    match &scene.trace.failure {
        Failure::Crash { thread, calls, crash, address, .. } => {
            let action = fault(scene, crash, *address).trim_end_matches(',').to_owned();
            vec![Ending {
                thread: *thread,
                calls: last_known(scene, *thread, calls),
                action,
                is_bystander: false,
            }]
        }
        Failure::Hang { waiting } => {
            let culprits = culprits(waiting);
            let ending = |it: &'a Waiter| Ending {
                thread: it.thread,
                calls: &it.calls,
                action: wait(scene, it),
                is_bystander: !culprits.iter().any(|other| other.thread == it.thread),
            };
            waiting.iter().map(ending).collect()
        }
        Failure::Race { .. } | Failure::Forbidden { .. } => Vec::new(),
    }
}

fn blocking_call(waiter: &Waiter) -> Option<&str> {
    waiter.library.as_deref().filter(|name| !name.starts_with("__tsan_") && !name.starts_with("__atomic_"))
}

fn wait(scene: &Scene, waiter: &Waiter) -> String {
    let names = &scene.names;
    let cells = match &waiter.awaited {
        Awaited::Thread(thread) => return format!("waits for {} to end", names.threads[*thread]),
        Awaited::Cells(cells) => &cells[..cells.len().min(MOST_NAMED)],
    };
    let name = |cell: &Access| names.memory(cell.address, cell.width.bytes());
    let stays = |cell: &Access| {
        format!("{} stays {}", name(cell), names.value(cell.address, cell.width.bytes(), cell.value))
    };
    match (&waiter.stall, blocking_call(waiter), cells.first()) {
        (Some(stall), ..) => format!("may never go on: {stall}"),
        (_, Some(call), Some(cell)) => {
            let holder = last_write(scene, cell).map(|write| &scene.trace.events[write]);
            let why = match holder {
                _ if behind_kernel_word(cell.address).is_some() => ", and nothing wakes it".to_owned(),
                Some(write)
                    if write
                        .library
                        .as_ref()
                        .is_some_and(|it| it.contains("lock") && !it.contains("unlock")) =>
                {
                    format!(", which {} holds", names.threads[write.thread])
                }
                _ => String::new(),
            };
            format!("waits in {}({}){why}", call_name(call), name(cell))
        }
        (_, _, None) => "loops for ever".to_owned(),
        _ => format!("spins for ever: {}", cells.iter().map(stays).join(", ")),
    }
}

fn last_write(scene: &Scene, cell: &Access) -> Option<EventIndex> {
    let writes = scene.trace.events.iter().positions(
        |event| matches!(&event.action, Action::Write { access, .. } if access.address == cell.address),
    );
    writes.max_by_key(|&write| scene.trace.position(write))
}

/// The events that the failure is made of: for a hang, the last write to each cell that is waited on.
pub(super) fn events(scene: &Scene) -> Vec<EventIndex> {
    match &scene.trace.failure {
        Failure::Race { first, second } => vec![*first, *second],
        Failure::Crash { event, address, .. } => {
            let object = address.and_then(|address| scene.names.whole(address));
            let ends = |it: &Action| matches!(it, Action::Write { access, .. } if access.freed && scene.names.whole(access.address) == object);
            let ends = scene.trace.events.iter().positions(|it| object.is_some() && ends(&it.action));
            ends.unique_by(|&it| scene.trace.events[it].thread).chain(*event).collect()
        }
        Failure::Hang { waiting } => {
            let cells = waiting.iter().flat_map(|waiter| match &waiter.awaited {
                Awaited::Cells(cells) => &cells[..cells.len().min(MOST_NAMED)],
                Awaited::Thread(_) => &[],
            });
            cells.filter_map(|cell| last_write(scene, cell)).collect()
        }
        Failure::Forbidden { .. } => Vec::new(),
    }
}

/// What tells most about an ending, even if no other thread has yet done anything to it: the load just before a
/// crash, and the last stores to a futex on which a thread sleeps for ever.
pub(super) fn last_words(scene: &Scene) -> Vec<EventIndex> {
    let events = &scene.trace.events;
    let is_own = |&event: &EventIndex| scene.library(event).is_none();
    match &scene.trace.failure {
        Failure::Crash { thread, .. } => {
            let last = events.iter().rposition(|it| it.thread == *thread).filter(is_own);
            last.filter(|&it| matches!(events[it].action, Action::Read { .. })).into_iter().collect()
        }
        Failure::Hang { waiting } => {
            let words = waiting.iter().flat_map(|waiter| match &waiter.awaited {
                Awaited::Cells(cells) => &cells[..],
                Awaited::Thread(_) => &[],
            });
            let Some(word) = words.filter_map(|it| behind_kernel_word(it.address)).next() else {
                return Vec::new();
            };
            let stores = events
                .iter()
                .positions(|it| matches!(&it.action, Action::Write { access, .. } if access.address == word));
            stores.filter(is_own).sorted_by_key(|&it| scene.trace.position(it)).tail(2).collect()
        }
        Failure::Race { .. } | Failure::Forbidden { .. } => Vec::new(),
    }
}
