//! herd7's log. A herd file's result holds its own part, and a YAML test's is made from its outcomes.

use std::io::{self, Write};

use itertools::Itertools;

use super::words;
use crate::judge::herd::{Reply, log_of};
use crate::judge::results::{Results, TestResult};
use crate::program::findings::{Engine, FindingKind, Status};

/// A log has one set of states for a test: that of the first of these that ran.
const PREFERRED: [Engine; 7] = [
    Engine::Compiled,
    Engine::Isa,
    Engine::C11,
    Engine::Hardware,
    Engine::Simulate,
    Engine::Shuttle,
    Engine::Loom,
];

pub(super) fn write(results: &Results, out: &mut dyn Write) -> io::Result<()> {
    let yaml = results
        .results
        .iter()
        .filter(|result| result.answer.is_none() && (result.backend.is_some() || result.program));
    let one_target = yaml.map(|result| (&result.backend, result.arch)).all_equal();
    for result in &results.results {
        match &result.answer {
            Some(answer) => out.write_all(answer.log.as_bytes())?,
            None => out.write_all(log(result, one_target).unwrap_or_default().as_bytes())?,
        }
    }
    Ok(())
}

fn log(result: &TestResult, one_target: bool) -> Option<String> {
    let engine = PREFERRED.iter().find_map(|&engine| result.ran(engine).min_by_key(|ran| ran.status))?;
    let reply = match engine.status {
        _ if engine.failures.iter().any(|failure| failure.kind == FindingKind::Race) => Reply::Undef,
        Status::Broken => Reply::No,
        Status::Ok => Reply::Ok,
        Status::Inconclusive | Status::Skipped => Reply::Unknown,
    };
    let target = result.backend.clone().into_iter().chain([words::arch(result)]);
    let name = [result.test.clone()].into_iter().chain(target.filter(|_| !one_target)).join("+");
    let name = name.replace(|c: char| c.is_whitespace() || c.is_control(), "_");
    Some(log_of(&name, &result.observed, engine, reply))
}
