//! The one result type that every report is drawn from, and its JSON form.
//!
//! Saved results stand alone: they hold all that a report shows. Fields may be added, and any other
//! change needs a new [`SCHEMA`].

mod baseline;
mod comparison;
mod contradiction;
#[cfg(test)]
pub(crate) mod examples;
mod gate;
mod merge;
mod own_c;
mod promises;
mod shard;
mod split;
mod sum;
mod verdict;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

pub(crate) use baseline::{Baseline, Change, Since};
pub(crate) use comparison::Comparison;
pub(crate) use gate::Gate;
pub(crate) use merge::{Saved, merge};
pub(crate) use promises::{Promise, Promises};
pub(crate) use shard::Part;
pub use verdict::Verdict;
pub(crate) use verdict::{Note, NoteKind};

use crate::base::arch::Arch;
use crate::base::error::{Blame, Error};
use crate::base::text::counted;
use crate::program::findings::{Engine, EngineResult, Status};
use crate::read::input::InputError;

pub(crate) const SCHEMA: u32 = 1;

/// Everything that one run found, or several after a merge.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Results {
    pub schema: u32,
    /// The version of litmus.
    #[serde(default)]
    pub litmus: String,
    pub results: Vec<TestResult>,
    /// Files that could not be read, and tools that failed. The other tests still ran.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<Problem>,
    /// `known` entries that a complete engine no longer confirms.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub stale: Vec<String>,
    /// Tests' files in subdirectories, which did not run for want of `--recursive`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub left_out: Vec<String>,
    /// What is suspect about the run as a whole.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<String>,
    /// What the suite's contract tests covered, for each backend and architecture.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub promises: Vec<Promises>,
    /// Backends against each other, where hardware broke either.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comparisons: Vec<Comparison>,
    #[serde(default)]
    pub gate: Gate,
    /// What `--baseline` compared these results with.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub baseline: Option<Baseline>,
    /// Ctrl-C ended the run early.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub interrupted: bool,
    /// It was merged from shards, and not from all of them.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub partial: bool,
    /// The runs that these results add up.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Part>,
}

impl Results {
    /// Judges each result from what its engines found, and works out the statistics.
    pub(crate) fn new(mut results: Vec<TestResult>) -> Results {
        results.iter_mut().for_each(TestResult::judge);
        Results {
            schema: SCHEMA,
            litmus: env!("CARGO_PKG_VERSION").to_owned(),
            comparisons: comparison::compare_backends(&results),
            results,
            errors: Vec::new(),
            stale: Vec::new(),
            promises: Vec::new(),
            left_out: Vec::new(),
            warnings: Vec::new(),
            gate: Gate::default(),
            baseline: None,
            interrupted: false,
            partial: false,
            parts: Vec::new(),
        }
    }

    /// Why some of the work is not in these results.
    pub(crate) fn incomplete(&self) -> Option<String> {
        let missing = self.partial.then(|| format!("missing {}", self.missing_shards().join("; ")));
        let gone = self.baseline.as_ref().map_or(0, |baseline| baseline.gone.len() as u64);
        let gone = (self.gate.only_new && gone > 0)
            .then(|| format!("{} of the baseline gone", counted(gone, "result")));
        missing.or_else(|| self.interrupted.then(|| "interrupted".to_owned())).or(gone)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Problem {
    pub blame: Blame,
    pub message: String,
    /// The file at fault.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Its line, from 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
}

impl From<Error> for Problem {
    fn from(error: Error) -> Problem {
        let message = anstream::adapter::strip_str(&error.to_string()).to_string();
        Problem { blame: error.blame(), message, file: None, line: None }
    }
}

impl From<InputError> for Problem {
    fn from(error: InputError) -> Problem {
        let file = error.path().map(|path| path.to_string_lossy().into_owned());
        Problem { file, line: error.position().map(|position| position.line), ..Error::from(error).into() }
    }
}

/// One test with one backend on one architecture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct TestResult {
    pub test: String,
    /// The test is a whole program.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub program: bool,
    /// Null for a herd file, and for a program that uses none.
    pub backend: Option<String>,
    /// Null for a herd file in C.
    pub arch: Option<Arch>,
    pub verdict: Verdict,
    /// Whether `known` entries cover every failure behind the verdict.
    pub known: bool,
    /// What has changed since the baseline, if there is one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub since: Option<Since>,
    /// The names of an outcome's values.
    pub observed: Arc<[String]>,
    pub engines: Vec<EngineResult>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<Note>,
    /// The operations in the test whose `ops` the backend overrides with C of its own.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub own_c: Vec<String>,
    /// A herd file's condition, answered.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    #[serde(default)]
    pub test_file: Arc<Definition>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub backend_file: Option<Arc<Definition>>,
    /// The test's text, when it failed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<Arc<str>>,
    /// For a program, the file that `source` is the text of.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source_file: Option<String>,
    /// The sources and headers that a program was built from. They are not saved.
    #[serde(skip)]
    pub inputs: BTreeSet<PathBuf>,
}

impl TestResult {
    /// A result in which no engine has run yet.
    pub(crate) fn new(test: String, test_file: Arc<Definition>) -> TestResult {
        TestResult {
            test,
            program: false,
            backend: None,
            arch: None,
            verdict: Verdict::Skipped,
            known: false,
            since: None,
            observed: Arc::default(),
            engines: Vec::new(),
            notes: Vec::new(),
            own_c: Vec::new(),
            answer: None,
            test_file,
            backend_file: None,
            source: None,
            source_file: None,
            inputs: BTreeSet::new(),
        }
    }

    /// A program names its values as it runs, so one engine may have met names that another has not.
    pub(crate) fn unite_observed(&mut self) {
        let names = self.engines.iter().flat_map(|engine| engine.outcomes.names().iter());
        self.observed = names.sorted().dedup().cloned().collect();
        for engine in &mut self.engines {
            engine.outcomes = Arc::new(engine.outcomes.widened_to(&self.observed));
        }
    }

    /// The results of one engine that was not skipped.
    pub(crate) fn ran(&self, engine: Engine) -> impl Iterator<Item = &EngineResult> {
        self.engines.iter().filter(move |result| result.engine == engine && result.status != Status::Skipped)
    }
}

/// Where a test or a backend is written.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Definition {
    /// A hash of its text.
    pub version: String,
    /// Left out for a built-in one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub about: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tags: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Answer {
    /// As herd7 spells it: `Ok`, `No`, or `Undef` for a C test with a data race.
    pub reply: String,
    /// `Never`, `Sometimes` or `Always`.
    pub observation: String,
    /// This test's part of herd7's log.
    pub log: String,
}

pub(crate) fn schema() -> schemars::Schema {
    schemars::schema_for!(Results)
}

/// A short hash of some texts. Line ends and trailing blanks, which checkouts change, do not count.
pub(crate) fn fingerprint<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut hasher = Sha256::new();
    for text in texts {
        for line in text.trim_end().lines() {
            hasher.update(line.trim_end());
            hasher.update("\n");
        }
        hasher.update([0]);
    }
    hex::encode(&hasher.finalize()[..8])
}
