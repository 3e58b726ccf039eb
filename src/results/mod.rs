//! The one result type that every report is drawn from, and its JSON form.
//!
//! Saved results stand alone: they hold all that a report shows. Fields may be added, and any other
//! change needs a new [`SCHEMA`].

mod engine;
mod hardware;
mod outcomes;

use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::{Display, VariantArray};

pub use engine::Engine;
pub(crate) use engine::{Compiler, EngineResult, Explanation, Finding, FindingKind, Status};
pub(crate) use hardware::{Control, Hardware, Machine};
pub(crate) use outcomes::{Outcome, Outcomes};

use crate::arch::Arch;
use crate::error::Blame;

pub(crate) const SCHEMA: u32 = 1;

/// Everything that one run found.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Results {
    pub schema: u32,
    pub results: Vec<TestResult>,
    /// Files that could not be read, and tools that failed. The other tests still ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Problem>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Problem {
    pub blame: Blame,
    pub message: String,
}

/// One test with one backend on one architecture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TestResult {
    pub test: String,
    /// Null for a herd file, which has none.
    pub backend: Option<String>,
    /// Null for a herd file in C.
    pub arch: Option<Arch>,
    pub verdict: Verdict,
    /// Whether `known` entries cover every failure.
    pub known: bool,
    /// The names of an outcome's values.
    pub observed: Arc<[String]>,
    pub engines: Vec<EngineResult>,
}

/// What the engines found together. The worst comes first.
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
pub enum Verdict {
    /// The test can fail on this architecture; or in C11, when no architecture's model ran.
    Broken,
    /// A complete engine was cut short.
    Inconclusive,
    /// C11 allows a failure but this architecture's code does not: another compiler or CPU may.
    Fragile,
    /// A complete engine finished and found no failure.
    Ok,
    /// Only incomplete engines ran, and saw no failure.
    Unseen,
    /// Nothing could run.
    Skipped,
}
