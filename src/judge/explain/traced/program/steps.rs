//! The words for one step of an execution.

use itertools::Itertools;

use super::scene::Scene;
use crate::engines::unfold::{Action, Event, Form, behind_kernel_word};
use crate::judge::explain::story::Wording;
use crate::judge::explain::timeline::Step;
use crate::program::Chance;
use crate::program::execution::EventIndex;

/// How many parts of a wide access are told.
const MOST_PARTS: usize = 4;

/// `store q.tail = 1`, or `pthread_mutex_lock(q.mutex)`. It is empty if nothing happens.
pub(super) fn action(scene: &Scene, step: &Step) -> String {
    let events = &scene.trace.events;
    let find = |wanted: fn(&Action) -> bool| step.clone().find(|&event| wanted(&events[event].action));
    let (read, write) =
        (find(|it| matches!(it, Action::Read { .. })), find(|it| matches!(it, Action::Write { .. })));
    let lifetime = step.clone().find_map(|event| match events[event].action {
        Action::Spawn { thread } => Some(format!("start {}", scene.names.threads[thread])),
        Action::Join { thread } => Some(format!("join {}", scene.names.threads[thread])),
        _ => None,
    });
    let starts_or_ends = |event: &Event| {
        matches!(&event.action, Action::Write { access, .. }
            if access.freed || scene.names.allocated_at(access.address, &event.calls).is_some())
    };
    let end = step.clone().find(|&it| starts_or_ends(&events[it]));
    let deed = match (lifetime, end, scene.call_name(step.start), read, write) {
        (Some(lifetime), ..) => lifetime,
        (_, Some(end), ..) => scene.deed(end),
        (_, _, Some(name), ..) if scene.call(step.start).next() != Some(step.start) => {
            format!("{name} goes on")
        }
        (_, _, Some(name), ..) => format!("{name}({})", argument(scene, step.start, &name)),
        (.., Some(_), Some(_)) => format!("update {}", changes(scene, step)),
        (.., Some(_), None) => format!("load {}", contents(scene, step)),
        (.., None, Some(_)) => format!("store {}", contents(scene, step)),
        _ if matches!(events[step.start].action, Action::Spurious { .. }) => String::new(),
        _ => scene.examined.story().action(step.start),
    };
    let chances = step.clone().filter_map(|event| chance(scene, event));
    std::iter::once(deed).filter(|it| !it.is_empty()).chain(chances).join(": ")
}

/// What a call of the C library is about. A wait that ends at once never touches its condition variable.
fn argument(scene: &Scene, event: EventIndex, name: &str) -> String {
    let touched = scene.call(event).filter_map(|it| Some((it, scene.trace.events[it].access()?.address)));
    let mut touched = touched.filter(|&(_, address)| !scene.names.is_foreign(address));
    let queue = touched.clone().find(|(_, address)| behind_kernel_word(*address).is_some());
    let other = touched.next().filter(|_| !name.contains("cond") && !name.starts_with("cnd_"));
    queue.or(other).map_or_else(|| "...".to_owned(), |(event, _)| scene.memory(event))
}

/// `x = 1`, for each part of an access that has a name of its own.
fn contents(scene: &Scene, step: &Step) -> String {
    let pieces = step.clone().filter(|&it| scene.trace.events[it].access().is_some());
    pieces.map(|it| format!("{} = {}", scene.memory(it), scene.value(it))).dedup().take(MOST_PARTS).join(", ")
}

/// `x from 1 to 2`, in the same way.
fn changes(scene: &Scene, step: &Step) -> String {
    let address = |event: EventIndex| scene.trace.events[event].access().map(|it| it.address);
    let change = |write: EventIndex| {
        let read = (step.start..write).find(|&it| address(it).is_some() && address(it) == address(write))?;
        Some(format!("{} from {} to {}", scene.memory(read), scene.value(read), scene.value(write)))
    };
    step.clone().filter_map(change).dedup().take(MOST_PARTS).join(", ")
}

/// What happens for no reason that the program gave.
pub(super) fn chance(scene: &Scene, event: EventIndex) -> Option<String> {
    let events = &scene.trace.events;
    let Action::Spurious { chance, happens: true } = events[event].action else { return None };
    let is_exclusive =
        events[..event].iter().rev().find_map(|it| it.access()).is_some_and(|it| it.form == Form::Exclusive);
    let words = match chance {
        Chance::Failure if scene.library(event).is_some() => "it fails spuriously",
        Chance::Failure if is_exclusive => "the store-conditional fails spuriously",
        Chance::Failure => "the weak compare-and-swap fails spuriously",
        Chance::Wake => "it wakes up spuriously",
        Chance::Timeout => "it times out",
        Chance::Progress => return None,
    };
    Some(words.to_owned())
}

/// Its instructions, or its C11 order.
pub(super) fn how(scene: &Scene, step: &Step) -> String {
    let is_deed = |&event: &EventIndex| !matches!(scene.trace.events[event].action, Action::Spurious { .. });
    let own = step.clone().filter(|&event| scene.library(event).is_none()).filter(is_deed);
    own.map(|event| scene.examined.story().how(event)).filter(|it| !it.is_empty()).dedup().join("; ")
}

pub(super) fn thread<'a>(scene: &'a Scene, step: &Step) -> &'a str {
    scene.thread_name(step.start)
}
