//! What a failure comes down to, in a form by which failures can be grouped.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// What a failure comes down to. Failures of different tests that have one cause have equal values.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Cause {
    pub kind: CauseKind,
    /// One line. It names operations and none of a test's threads, variables or lines, but in a program, places.
    pub summary: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum CauseKind {
    /// The code that was emitted for an operation does less than the source asks for.
    Emitted,
    /// Nothing keeps two accesses of one thread in order.
    Reordering,
    /// A load of 128 bits has its halves from different stores.
    Torn,
    /// Something happens that may always happen, such as the failure of a weak compare-and-swap.
    Spurious,
    /// It fails with every access in its place.
    Interleaving,
}
