//! Shards: one run's tests, split over several machines.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Results;
use crate::base::text::one_line;

const MAX_SHARDS: u32 = 100_000;

/// The `index`th of `count` shards, from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(into = "String", try_from = "String")]
pub(crate) struct Shard {
    pub index: u32,
    pub count: u32,
}

impl Shard {
    /// It goes by the name alone, so adding a test moves no other.
    pub(crate) fn holds(self, test: &str) -> bool {
        let hash = Sha256::digest(test).iter().take(8).fold(0, |hash, &byte| hash << 8 | u64::from(byte));
        hash % u64::from(self.count) + 1 == u64::from(self.index)
    }
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("write a shard as K/N, with K from 1 to N and N at most {MAX_SHARDS}, such as 2/4")]
pub(crate) struct ShardError;

impl FromStr for Shard {
    type Err = ShardError;

    fn from_str(text: &str) -> Result<Shard, ShardError> {
        let (index, count) = text.split_once('/').ok_or(ShardError)?;
        match (index.parse(), count.parse()) {
            (Ok(index), Ok(count @ ..=MAX_SHARDS)) if (1..=count).contains(&index) => {
                Ok(Shard { index, count })
            }
            _ => Err(ShardError),
        }
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}

impl TryFrom<String> for Shard {
    type Error = ShardError;

    fn try_from(text: String) -> Result<Shard, ShardError> {
        text.parse()
    }
}

impl From<Shard> for String {
    fn from(shard: Shard) -> String {
        shard.to_string()
    }
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_test_is_in_one_shard_and_the_shards_are_even() {
        let mut sizes = [0; 4];
        for name in (0..400).map(|n| format!("test-{n}")) {
            let holders: Vec<u32> = (1..=4).filter(|&index| Shard { index, count: 4 }.holds(&name)).collect();
            assert_eq!(holders.len(), 1);
            sizes[holders[0] as usize - 1] += 1;
        }
        assert!(sizes.iter().all(|size| (70..130).contains(size)), "{sizes:?}");
    }

    #[test]
    fn shards_count_from_one() {
        assert_eq!("2/4".parse(), Ok(Shard { index: 2, count: 4 }));
        for bad in ["0/4", "5/4", "1/0", "1", "-1/2", "a/b", "1/4000000000"] {
            assert_eq!(bad.parse::<Shard>(), Err(ShardError), "{bad}");
        }
    }
}
