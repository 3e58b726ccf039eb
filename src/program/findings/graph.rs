//! A failing execution as a graph: what it says, and nothing of how it is drawn.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::arch::MemoryModel;

/// A failing execution: each thread's steps, and the arrows between them.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Graph {
    /// The test, the backend and the architecture.
    pub title: String,
    /// The failure, in one line.
    pub headline: String,
    /// The model under which it was replayed.
    pub model: MemoryModel,
    pub threads: Vec<Lane>,
    pub arrows: Vec<Arrow>,
    /// What some of the steps' names stand for, such as where a heap block was allocated and freed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub legend: Vec<String>,
}

/// One thread's part in an execution.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Lane {
    pub name: String,
    /// In program order.
    pub steps: Vec<Step>,
}

/// An event, or the place where its thread fails or waits for ever.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Step {
    /// `load x = 1`.
    pub action: String,
    /// For a program or a backend's header, the name of the source file that `line` is in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// The line of `file`, or else of the test's file, from 1.
    pub line: Option<u32>,
    /// The text of that line.
    pub source: String,
    /// Its instructions, or its C11 order.
    pub how: String,
    /// Whether it races, is one of an unordered pair, decides an interleaving, or is the failure.
    pub blamed: bool,
    /// The function that it is in and the calls that led there, innermost first: `push (queue.c:12)`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<String>,
    /// Its number in the interleaving, if nothing is reordered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub number: Option<usize>,
}

/// What joins two steps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Arrow {
    pub kind: ArrowKind,
    pub from: StepIndex,
    pub to: StepIndex,
}

/// Where a step is: indices into `threads`, and into that thread's `steps`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct StepIndex {
    pub thread: usize,
    pub step: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum ArrowKind {
    /// From a store to another thread's load that saw it.
    Seen,
    /// From a load to a store that came too late for it.
    Missed,
    /// From a store to one that overwrote it.
    Overwritten,
    /// From an access to an earlier one of its thread that took effect after it.
    Reordered,
    /// From an access to a later one of its thread, with nothing to keep them in order.
    Unordered,
    /// Between the two accesses of a data race.
    Race,
}
