//! What an audit finds, and its JSON form.

use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::calls::Call;
use super::repair::Repair;
use crate::base::arch::Arch;
use crate::base::exit::Exit;
use crate::judge::results::TestResult;
use crate::program::findings::{Engine, EngineResult, FindingKind};

/// The version of the JSON form.
const SCHEMA: u32 = 1;

#[derive(Debug, Serialize)]
pub(crate) struct Audit {
    schema: u32,
    pub(super) operation: Vec<String>,
    pub(super) programs: Vec<Examined>,
    pub(super) calls: Vec<Audited>,
}

/// One program's part.
#[derive(Debug, Serialize)]
pub(crate) struct Examined {
    pub program: String,
    pub(super) backend: Option<String>,
    pub(super) targets: Vec<String>,
    /// What its passing rests on.
    pub(super) notes: Vec<String>,
    #[serde(flatten)]
    pub(super) standing: Standing,
    #[serde(skip)]
    pub(super) calls: Vec<(Call, Finding)>,
}

#[derive(Debug, Serialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub(super) enum Standing {
    /// As it is.
    Passes,
    /// With the repairs of its calls.
    Repaired,
    /// It has this failure even with seq_cst fences around every call.
    BeyondRepair { failure: Box<Failure> },
    /// It may have been seen to fail as it is.
    Inconclusive { reason: String, failure: Option<Box<Failure>> },
}

/// One call, in all the programs that have its file.
#[derive(Debug, Serialize)]
pub(super) struct Audited {
    pub file: String,
    pub line: u32,
    pub function: String,
    pub code: String,
    /// The worst of the programs'.
    pub status: Status,
    pub programs: Vec<InProgram>,
}

#[derive(Debug, Serialize)]
pub(super) struct InProgram {
    pub program: String,
    #[serde(flatten)]
    pub finding: Finding,
}

#[derive(Clone, Debug, Serialize)]
#[serde(tag = "status", rename_all = "kebab-case")]
pub(super) enum Finding {
    /// `failure` is what happens without the repair.
    NeedsMore {
        repair: Repair,
        is_weakest: bool,
        failure: Box<Failure>,
    },
    Undecided {
        reason: String,
    },
    Safe,
    NotReached,
}

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum Status {
    NeedsMore,
    Undecided,
    Safe,
    NotReached,
}

/// An execution that fails.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Failure {
    pub arch: Option<Arch>,
    pub engine: Engine,
    /// As `--cc` takes it.
    pub cc: Option<String>,
    /// The three together, in words.
    pub target: String,
    pub kind: FindingKind,
    pub message: String,
    pub explanation: String,
    /// All of it, with its instructions.
    pub execution: String,
}

impl Failure {
    /// That a machine fails says more than that C's model does.
    pub(crate) fn first_of(result: &TestResult) -> Option<Failure> {
        let failing = result.engines.iter().filter_map(|engine| Some((engine, engine.failures.first()?)));
        let (engine, found) = failing.min_by_key(|(engine, _)| !engine.engine.judges_machine_code())?;
        let told = found.explanation.as_deref().cloned().unwrap_or_default();
        Some(Failure {
            arch: result.arch,
            engine: engine.engine,
            cc: engine.compiler.as_ref().map(|compiler| compiler.cc.clone()),
            target: Failure::target(result, engine),
            kind: found.kind,
            message: found.message.clone(),
            explanation: told.short,
            execution: told.full,
        })
    }

    pub(super) fn target(result: &TestResult, engine: &EngineResult) -> String {
        let place = match result.arch.filter(|_| engine.engine != Engine::C11) {
            Some(arch) => arch.to_string(),
            None => "C11".to_owned(),
        };
        [place].into_iter().chain(engine.compiler.as_ref().map(|it| it.version.clone())).join(" with ")
    }
}

impl Finding {
    pub(super) fn undecided(reason: &str) -> Finding {
        Finding::Undecided { reason: reason.to_owned() }
    }

    pub(super) fn status(&self) -> Status {
        match self {
            Finding::NeedsMore { .. } => Status::NeedsMore,
            Finding::Undecided { .. } => Status::Undecided,
            Finding::Safe => Status::Safe,
            Finding::NotReached => Status::NotReached,
        }
    }
}

impl Examined {
    pub(crate) fn is_beyond_repair(&self) -> bool {
        matches!(self.standing, Standing::BeyondRepair { .. })
    }

    pub(crate) fn has_calls(&self) -> bool {
        !self.calls.is_empty()
    }
}

impl Audit {
    /// A file under `root` is named from there.
    pub(crate) fn new(operation: &[String], programs: Vec<Examined>, root: &Path) -> Audit {
        let all = programs.iter().flat_map(|it| it.calls.iter().map(move |(call, found)| (call, it, found)));
        let place = |call: &Call| (call.file.clone(), call.line, call.bytes.end);
        let same_calls = all.sorted_by_key(|(call, ..)| place(call)).chunk_by(|(call, ..)| place(call));
        let calls = same_calls.into_iter().filter_map(|(_, same)| {
            let same = same.collect_vec();
            let (call, ..) = same[0];
            let programs = same
                .iter()
                .map(|(_, it, found)| InProgram { program: it.program.clone(), finding: (*found).clone() });
            Some(Audited {
                file: call.file.strip_prefix(root).unwrap_or(&call.file).to_string_lossy().into_owned(),
                line: call.line,
                function: call.holder.clone(),
                code: call.code.clone(),
                status: same.iter().map(|(.., found)| found.status()).min()?,
                programs: programs.collect(),
            })
        });
        let calls = calls.collect();
        drop(same_calls);
        Audit { schema: SCHEMA, operation: operation.to_vec(), programs, calls }
    }

    /// Whether every call has its answer.
    pub(crate) fn is_complete(&self) -> bool {
        let mut findings = self.calls.iter().flat_map(|call| &call.programs);
        !findings.any(|it| it.finding.status() == Status::Undecided)
            && !self.programs.iter().any(|it| matches!(it.standing, Standing::Inconclusive { .. }))
    }

    pub(crate) fn exit(&self) -> Exit {
        let fails = |it: &Examined| {
            !matches!(it.standing, Standing::Passes | Standing::Inconclusive { failure: None, .. })
        };
        match self.programs.iter().any(fails) {
            true => Exit::Broken,
            false if self.is_complete() => Exit::Success,
            false => Exit::Inconclusive,
        }
    }
}
