//! A store that the compiler has moved below a later one, which an interleaving then shows.

use super::scene::Scene;
use crate::judge::explain::deciding::{Decision, Pattern};
use crate::judge::explain::story::Wording;
use crate::program::execution::EventIndex;

/// Where the deciding read misses a store although its thread saw one that the source has further down.
///
/// Only lines tell that, and a loop could give the same order. So the store must not have run before.
pub(super) fn sentence(scene: &Scene, &Decision { read, rival, pattern, .. }: &Decision) -> Option<String> {
    let events = &scene.trace.events;
    let own =
        |event: EventIndex| (0..event).rev().take_while(move |&it| events[it].thread == events[event].thread);
    if pattern != Pattern::Early
        || scene.job.model.is_language()
        || own(rival).any(|it| events[it].calls == events[rival].calls)
    {
        return None;
    }
    // The calls that they share, and then two lines of one function.
    let outermost_first = |event: EventIndex| scene.sources.lines(&events[event].calls).into_iter().rev();
    let is_below = |store: EventIndex| {
        let parting =
            outermost_first(store).zip(outermost_first(rival)).find(|(a, b)| a.position != b.position);
        parting.is_some_and(|(a, b)| {
            a.function == b.function
                && a.file_name() == b.file_name()
                && b.number().is_some()
                && a.number() > b.number()
        })
    };
    let seen = own(read).filter_map(|it| scene.trace.source(it));
    let store = seen.filter(|&it| events[it].thread == events[rival].thread && it < rival).max()?;
    let is_next = (store + 1..rival).all(|it| events[it].access().is_none());
    (is_next && is_below(store)).then(|| {
        format!(
            "the compiler seems to have moved the {} after the {}, as it may unless that is a release",
            scene.access(rival),
            scene.access(store)
        )
    })
}
