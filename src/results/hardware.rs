//! What a hardware run adds to an engine's result.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Hardware {
    /// The fresh processes that finished, or that hung in the test.
    pub runs: u64,
    /// Those in which any iteration failed.
    pub broken_runs: u64,
    pub iterations: u64,
    #[serde(default)]
    pub broken_iterations: u64,
    pub seconds: f64,
    /// An emulated run is no evidence about ordering.
    pub emulated: bool,
    /// It varies the harness's settings. There are several after a merge.
    #[serde(default)]
    pub seeds: Vec<u64>,
    #[serde(default)]
    pub machine: Machine,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<Control>,
    /// The harness's settings that provoked the most failures, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provoked_by: Option<String>,
}

/// The same test with its ordering removed. If it never fails, a clean run is no evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Control {
    pub iterations: u64,
    pub broken_iterations: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Machine {
    /// `local`, the host, or the runner's command.
    pub name: String,
    pub cpu: String,
    pub kernel: String,
    /// Those that the test could use.
    pub cores: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub emulator: Option<String>,
}
