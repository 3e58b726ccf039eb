//! Keeps one shard of the tests, and describes the whole for `litmus merge`.

use itertools::Itertools;

use super::{Settings, Subject};
use crate::judge::results::{Part, fingerprint};
use crate::program::findings::Shard;
use crate::read::backend::Backend;

/// Drops the tests of the other shards. A program stays in all of them, and each does a part of it, unless it must
/// run on hardware.
pub(crate) fn take_shard(
    subjects: &mut Vec<Subject>,
    shard: Option<Shard>,
    backends: &[Backend],
    settings: &mut Settings,
    requires_hardware: bool,
) -> Part {
    let Some(shard) = shard else { return Part::default() };
    let tests =
        subjects.iter().map(|subject| (subject.name(), subject.source().text())).sorted().collect_vec();
    let backends = backends.iter().map(|backend| &backend.name).sorted().join(",");
    let engines = settings.engines.iter().sorted().join(",");
    let job = format!(
        "{} on {}{}",
        if backends.is_empty() { "herd files" } else { &backends },
        settings.arches.iter().sorted().join(","),
        if engines.is_empty() { engines } else { format!(" with {engines}") },
    );
    let part = Part {
        id: None,
        shard: Some(shard),
        job,
        selection: fingerprint(tests.iter().map(|&(name, _)| name)),
        version: fingerprint(tests.iter().map(|&(_, text)| text)),
    };
    let splits = !requires_hardware && !settings.asks_for_hardware();
    settings.shard = splits.then_some(shard);
    subjects.retain(|subject| shard.holds(subject.name()) || (splits && subject.program().is_some()));
    part
}
