//! What an engine found for one test, as it is saved. `judge/results` makes a verdict of it.

mod cause;
mod engine;
pub(crate) mod graph;
mod hardware;
mod outcomes;
mod shard;
mod simulation;

pub(crate) use cause::{Cause, CauseKind};
pub use engine::Engine;
pub(crate) use engine::{Compiler, EngineResult, Explanation, Finding, FindingKind, Status};
pub(crate) use hardware::{Control, Hardware, Machine, Statistics};
pub(crate) use outcomes::{Outcome, Outcomes};
pub(crate) use shard::{Gap, SearchPart, Shard, Split};
pub(crate) use simulation::{Counts, LastLine, Seeds, Simulation};
