//! Shards: one run's tests, split over several machines.

use std::collections::HashSet;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Results;
use crate::base::text::one_line;
use crate::program::findings::Shard;

/// One run of litmus.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Part {
    /// A random name, if it has hardware counts: those must be added only once.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// What was asked, which all of a run's shards share: the backends, architectures and engines.
    pub job: String,
    /// A hash of the names of all shards' tests.
    pub selection: String,
    /// A hash of their versions.
    pub version: String,
}

impl Results {
    /// For each sharded run that is not all there, such as `shard 2/4 of stdatomic on riscv64`.
    pub(crate) fn missing_shards(&self) -> Vec<String> {
        let shards = self.parts.iter().filter_map(|part| {
            let shard = part.shard?;
            Some(((&part.job, &part.selection, shard.count), shard.index))
        });
        let runs =
            shards.into_grouping_map().collect::<HashSet<_>>().into_iter().sorted_by_key(|(run, _)| *run);
        runs.filter_map(|((job, _, count), present)| {
            let mut absent =
                (1..=count).filter(|index| !present.contains(index)).map(|index| format!("{index}/{count}"));
            let named = absent.by_ref().take(10).join(", ");
            let more = Some(absent.count()).filter(|&more| more > 0).map(|more| format!(" and {more} more"));
            (!named.is_empty())
                .then(|| format!("shard {named}{} of {}", more.unwrap_or_default(), one_line(job)))
        })
        .collect()
    }

    /// Notes which run these results are, if a merge will need to know.
    pub(crate) fn record(&mut self, part: Part) {
        let counted =
            self.results.iter().flat_map(|result| &result.engines).any(|engine| engine.hardware.is_some());
        let id = counted.then(|| format!("{:032x}", fastrand::u128(..)));
        if id.is_some() || part.shard.is_some() {
            self.parts.push(Part { id, ..part });
        }
    }
}
