//! Keeps one shard of the tests, and describes the whole for `litmus merge`.

use itertools::Itertools;

use super::{Settings, Subject};
use crate::judge::results::{Part, Shard, fingerprint};
use crate::read::backend::Backend;

/// Drops the tests of the other shards.
pub(crate) fn take_shard(
    subjects: &mut Vec<Subject>,
    shard: Option<Shard>,
    backends: &[Backend],
    settings: &Settings,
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
    subjects.retain(|subject| shard.holds(subject.name()));
    part
}
