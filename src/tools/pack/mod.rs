//! Bundles, for a machine that cannot be reached.
//!
//! A bundle is a directory with a program for each backend, its source, a manifest and `run.sh`. The
//! script leaves a record, which is the manifest and then what each program printed, so the record
//! alone is enough to make results from.

mod read;
mod write;

use serde::{Deserialize, Serialize};

pub(crate) use read::read;
pub(crate) use write::{Bundle, Packed};

use crate::engines::hardware::Legend;
use crate::judge::results::TestResult;
use crate::program::findings::Compiler;

/// A record starts with this, the version of its format, and the manifest as JSON.
const MAGIC: &str = "litmus-pack ";
const VERSION: u32 = 1;

#[derive(Debug, Serialize, Deserialize)]
struct Manifest {
    /// None if the bundle has only sources.
    compiler: Option<Compiler>,
    /// The cases of each program.
    programs: Vec<Vec<Case>>,
    /// Tests that their backend cannot run, each with its result.
    skipped: Vec<TestResult>,
    /// The user's own programs, which run after the others.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    launched: Vec<Launched>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Launched {
    /// With no engine's result yet.
    pub result: TestResult,
    /// None for an executable that the user built.
    pub compiler: Option<Compiler>,
    pub known: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Case {
    /// With no engine's result yet.
    result: TestResult,
    legend: Legend,
    /// Why a failure of it is accepted, if it is.
    known: Option<String>,
}
