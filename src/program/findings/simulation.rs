//! What simulated runs add to an engine's result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Shard;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Simulation {
    // A struct with a flattened field leaves the keys that it reads, and `Hardware` has these two as well.
    #[serde(flatten)]
    pub counts: Counts,
    /// Which runs were simulated. There are several sets after a merge.
    pub simulated: Vec<Seeds>,
    /// The last line that the broken runs printed: the commonest few, in that order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub last_lines: Vec<LastLine>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct LastLine {
    pub text: String,
    pub runs: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Counts {
    /// The runs that finished or failed.
    pub runs: u64,
    /// Those that failed.
    pub broken_runs: u64,
}

/// The runs that one command made: those with the seeds from `seed` on, or one shard's share of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Seeds {
    pub seed: u64,
    /// Shard K of N has every Nth seed, from the Kth on.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shard: Option<Shard>,
    /// How many it made.
    pub count: u64,
}

impl Seeds {
    /// It may err towards yes, where the two are shards of different counts.
    fn overlaps(self, other: Seeds) -> bool {
        let [(ours, step), (theirs, their_step)] = [self, other].map(|seeds| {
            let Shard { index, count } = seeds.shard.unwrap_or(Shard { index: 1, count: 1 });
            let first = i128::from(seeds.seed) + i128::from(index - 1);
            (first..=first + (i128::from(seeds.count) - 1) * i128::from(count), count)
        });
        let meet = ours.start().max(theirs.start()) <= ours.end().min(theirs.end());
        meet && (step != their_step || (ours.start() - theirs.start()) % i128::from(step) == 0)
    }
}

impl Simulation {
    /// Whether some run may be in both.
    pub(crate) fn overlaps(&self, other: &Simulation) -> bool {
        self.simulated.iter().any(|ours| other.simulated.iter().any(|theirs| ours.overlaps(*theirs)))
    }

    /// Adds other runs of the same code.
    pub(crate) fn add(&mut self, more: &Simulation) {
        self.counts.runs = self.counts.runs.saturating_add(more.counts.runs);
        self.counts.broken_runs = self.counts.broken_runs.saturating_add(more.counts.broken_runs);
        self.simulated.extend(&more.simulated);
        for line in &more.last_lines {
            match self.last_lines.iter_mut().find(|known| known.text == line.text) {
                Some(known) => known.runs = known.runs.saturating_add(line.runs),
                None => self.last_lines.push(line.clone()),
            }
        }
        self.last_lines.sort_by(|a, b| (b.runs, &a.text).cmp(&(a.runs, &b.text)));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_overlap_if_they_share_a_seed() {
        let seeds = |seed, shard: &str, count| Seeds { seed, shard: shard.parse().ok(), count };
        let cases = [
            (seeds(1, "", 20), seeds(20, "", 1), true),
            (seeds(1, "", 20), seeds(21, "", 20), false),
            (seeds(1, "", 20), seeds(5, "", 0), false),
            (seeds(1, "", 20), seeds(1, "2/2", 10), true),
            (seeds(1, "1/2", 10), seeds(1, "2/2", 10), false),
            (seeds(2, "1/2", 10), seeds(1, "2/2", 10), true),
        ];
        for (a, b, expected) in cases {
            assert_eq!([a.overlaps(b), b.overlaps(a)], [expected; 2], "{a:?} {b:?}");
        }
    }
}
