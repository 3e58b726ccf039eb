//! What one engine found for one test.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

use super::graph::Graph;
use super::{Cause, Hardware, Outcomes, Shard, Simulation, Split, Statistics};
use crate::base::arch::CModel;
use crate::program::execution::{Failure, Witness};

/// A way to judge a test.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Display,
    VariantArray,
    Serialize,
    Deserialize,
    JsonSchema,
)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Engine {
    /// Every execution under RC11, with data races
    C11,
    /// Every execution of the standard mapping, under the architecture's model
    Isa,
    /// Every execution of what a real compiler emitted, under the same model
    Compiled,
    /// The loom crate's approximation of C11
    Loom,
    /// The shuttle crate's interleavings
    Shuttle,
    /// Random executions of what a real compiler emitted, under the architecture's model
    Simulate,
    /// The compiled test, repeated on a real machine
    Hardware,
}

impl Engine {
    /// Whether finishing without a failure proves that there is none.
    pub(crate) fn is_complete(self) -> bool {
        matches!(self, Engine::C11 | Engine::Isa | Engine::Compiled)
    }

    /// Whether it judges an architecture's code, and not the C.
    pub(crate) fn judges_machine_code(self) -> bool {
        matches!(self, Engine::Isa | Engine::Compiled | Engine::Simulate | Engine::Hardware)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Display, Serialize, Deserialize, JsonSchema)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub(crate) enum Status {
    Broken,
    /// It was cut short before it found a failure.
    Inconclusive,
    Ok,
    Skipped,
}

/// `compiled` gives one for each compiler and set of flags, and `hardware` one for each machine too.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct EngineResult {
    pub engine: Engine,
    pub status: Status,
    #[serde(default)]
    pub outcomes: Arc<Outcomes>,
    /// There are more outcomes than are listed. The status allows for them all.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub outcomes_cut: bool,
    /// Why it was skipped or cut short, and what to do about that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
    /// One for each kind of failure found, the smallest first.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failures: Vec<Finding>,
    /// What loom reported and RC11 rules out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub false_alarms: Vec<String>,
    /// What loom or shuttle reported, and could be neither confirmed nor ruled out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unsettled: Vec<String>,
    /// The standard that `c11` followed, or that loom's findings were held against.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub c_model: Option<CModel>,
    /// The executions or schedules explored.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub executions: Option<u64>,
    /// The branches of a search of machine code that led to no execution.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dead_branches: Option<u64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compiler: Option<Compiler>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// The accesses of a replayed schedule, in order.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub steps: Vec<String>,
    /// The `why` of the `known` entry that covers this engine.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub known: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub split: Option<Split>,
    // It must come before `hardware`, which takes the keys that they share.
    #[serde(flatten)]
    pub simulation: Option<Simulation>,
    #[serde(flatten)]
    pub hardware: Option<Box<Hardware>>,
    /// What the hardware's counts are worth.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statistics: Option<Statistics>,
}

impl EngineResult {
    pub(crate) fn new(engine: Engine, status: Status) -> EngineResult {
        EngineResult {
            engine,
            status,
            outcomes: Arc::default(),
            outcomes_cut: false,
            reason: None,
            failures: Vec::new(),
            false_alarms: Vec::new(),
            unsettled: Vec::new(),
            c_model: None,
            executions: None,
            dead_branches: None,
            compiler: None,
            notes: Vec::new(),
            steps: Vec::new(),
            known: None,
            split: None,
            simulation: None,
            hardware: None,
            statistics: None,
        }
    }

    pub(crate) fn skipped(engine: Engine, reason: impl Into<String>) -> EngineResult {
        EngineResult { reason: Some(reason.into()), ..EngineResult::new(engine, Status::Skipped) }
    }

    pub(crate) fn inconclusive(engine: Engine, reason: impl Into<String>) -> EngineResult {
        EngineResult { reason: Some(reason.into()), ..EngineResult::new(engine, Status::Inconclusive) }
    }

    /// Whether its outcomes are all that there are.
    pub(crate) fn is_exhaustive(&self) -> bool {
        self.is_finished() && !self.outcomes_cut
    }

    /// Whether its failures are all that there are.
    pub(crate) fn is_finished(&self) -> bool {
        self.engine.is_complete()
            && matches!(self.status, Status::Ok | Status::Broken)
            && self.reason.is_none()
    }

    /// The shard whose part of a search this is, if it found no failure there and waits to be merged.
    pub(crate) fn clean_part(&self) -> Option<Shard> {
        let [part] = &self.split.as_ref()?.parts[..] else { return None };
        (self.status == Status::Inconclusive && self.reason.is_none()).then_some(part.shard)
    }

    /// Whether a complete engine stopped before the end of what it was given.
    pub(crate) fn is_unfinished_search(&self) -> bool {
        self.engine.is_complete() && self.status == Status::Inconclusive && self.clean_part().is_none()
    }

    pub(crate) fn is_emulated(&self) -> bool {
        self.hardware.as_ref().is_some_and(|hardware| hardware.emulated)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Compiler {
    /// Short, for a column's heading: `gcc-12 -O2`.
    pub label: String,
    /// The program that was run.
    pub cc: String,
    /// The first line of its `--version`.
    pub version: String,
    pub flags: Vec<String>,
}

/// One way in which a test fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Finding {
    pub kind: FindingKind,
    /// One line: `forbidden outcome a.r=0, b.r=0`.
    pub message: String,
    /// For a program, the source file that `line` is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line of `file`, or else of the test's file, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// For `simulate`, the `--seed` whose run fails so.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub seed: Option<u64>,
    /// The schedule that `--replay` takes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub replay: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub explanation: Option<Arc<Explanation>>,
    /// The failing execution. It is not saved.
    #[serde(skip)]
    pub witness: Option<Arc<Witness>>,
}

impl Finding {
    pub(crate) fn new(kind: FindingKind, message: impl Into<String>) -> Finding {
        Finding {
            kind,
            message: message.into(),
            file: None,
            line: None,
            seed: None,
            replay: None,
            explanation: None,
            witness: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum FindingKind {
    Forbidden,
    /// A false assertion, an index out of range, a write to read-only memory and the like.
    Fault,
    Race,
    Hang,
}

impl From<&Failure> for FindingKind {
    fn from(failure: &Failure) -> FindingKind {
        match failure {
            Failure::Forbidden { .. } => FindingKind::Forbidden,
            Failure::Fault { .. } => FindingKind::Fault,
            Failure::Race { .. } => FindingKind::Race,
            Failure::Hang { .. } => FindingKind::Hang,
        }
    }
}

/// Why a failure happens.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Explanation {
    /// A few lines, shown under the failure.
    pub short: String,
    /// The whole execution, with its instructions.
    pub full: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cause: Option<Cause>,
    /// The execution graph. Results that litmus 0.1.0 saved have only `svg`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub graph: Option<Graph>,
    /// The execution graph, as an SVG document.
    // Drawn from `graph` as JSON is written. In memory it is empty, or untrusted text from a saved file.
    pub svg: String,
}
