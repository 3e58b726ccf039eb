//! The words for one step of an execution.

use itertools::Itertools;

use super::scene::{Scene, call_name};
use super::timeline::{Step, is_one_call};
use crate::engines::unfold::{Action, Form};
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
    let deed = match (lifetime, end, scene.library(step.start), read, write) {
        (Some(lifetime), ..) => lifetime,
        (_, Some(end), ..) => scene.deed(end),
        (_, _, Some(library), ..)
            if step.start > 0 && is_one_call(&events[step.start - 1], &events[step.start]) =>
        {
            format!("{} goes on", call_name(library))
        }
        (_, _, Some(library), ..) => {
            let call =
                (step.start..events.len()).take_while(|&it| is_one_call(&events[it], &events[step.start]));
            let object =
                call.into_iter().find(|&it| events[it].access().is_some()).map(|it| scene.memory(it));
            format!("{}({})", call_name(library), object.unwrap_or_default())
        }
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
