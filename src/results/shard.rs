//! Shards: one run's tests, split over several machines.

use std::fmt;
use std::str::FromStr;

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
