//! One of several machines' shares of a run, and what it says of a search that they split.

use std::collections::HashSet;
use std::fmt;
use std::str::FromStr;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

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

/// What `--shard` adds to the search of a program.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Split {
    /// A hash of the executable, its arguments and the model.
    pub subject: String,
    /// The parts that were searched to their end. A search that was not split has none.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<SearchPart>,
}

/// One shard's part of a search.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct SearchPart {
    pub shard: Shard,
    /// A hash of the options, of all that was learnt before the search was split, and of who got which branch.
    pub plan: String,
    /// Hashes of what it then saw happen to an access.
    pub seen: Vec<String>,
    /// Hashes of what it took never to happen to one.
    pub denied: Vec<String>,
}

/// Why some parts are not the whole search.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Gap {
    /// They were split in different ways.
    Plans,
    /// The first of the shards whose parts are not there.
    Missing(Shard),
    /// One saw what another took never to happen.
    Refuted,
}

impl Gap {
    /// None if the parts, of which there is at least one, cover the search.
    pub(crate) fn among(parts: &[SearchPart]) -> Option<Gap> {
        let Ok((_, count)) = parts.iter().map(|part| (&part.plan, part.shard.count)).all_equal_value() else {
            return Some(Gap::Plans);
        };
        let present: HashSet<u32> = parts.iter().map(|part| part.shard.index).collect();
        if let Some(index) = (1..=count).find(|index| !present.contains(index)) {
            return Some(Gap::Missing(Shard { index, count }));
        }
        let seen: HashSet<&String> = parts.iter().flat_map(|part| &part.seen).collect();
        parts.iter().flat_map(|part| &part.denied).any(|fact| seen.contains(fact)).then_some(Gap::Refuted)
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
