//! The words for one step of an execution.

use itertools::Itertools;

use super::scene::Scene;
use super::timeline::Step;
use crate::engines::unfold::{Action, Form, behind_kernel_word};
use crate::judge::explain::story::Wording;
use crate::program::Chance;
use crate::program::execution::EventIndex;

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
    let end =
        step.clone().find(|&it| matches!(&events[it].action, Action::Write { access, .. } if access.freed));
    let deed = match (lifetime, end, scene.call_name(step.start), read, write) {
        (Some(lifetime), ..) => lifetime,
        (_, Some(end), ..) => scene.deed(end),
        (_, _, Some(name), ..) if scene.call(step.start).next() != Some(step.start) => {
            format!("{name} goes on")
        }
        (_, _, Some(name), ..) => format!("{name}({})", argument(scene, step.start, &name)),
        (.., Some(read), Some(write)) => {
            format!("update {} from {} to {}", scene.memory(read), scene.value(read), scene.value(write))
        }
        (.., Some(event), None) => format!("load {}", contents(scene, event)),
        (.., None, Some(event)) => format!("store {}", contents(scene, event)),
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
fn contents(scene: &Scene, event: EventIndex) -> String {
    scene
        .pieces(event)
        .map(|it| format!("{} = {}", scene.memory(it), scene.value(it)))
        .dedup()
        .take(4)
        .join(", ")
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
