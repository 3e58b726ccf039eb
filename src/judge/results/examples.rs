//! Made-up results, for the tests of verdicts, merging and reports.

use std::sync::Arc;

use super::TestResult;
use crate::base::arch::Arch;
use crate::program::findings::{
    Compiler, Engine, EngineResult, Finding, FindingKind, Hardware, Outcome, Outcomes, Status,
};

fn names() -> Arc<[String]> {
    ["right.seen".to_owned(), "left.seen".to_owned()].into()
}

pub(crate) fn result(engines: impl IntoIterator<Item = EngineResult>) -> TestResult {
    TestResult {
        backend: Some("stdatomic".into()),
        arch: Some(Arch::Riscv64),
        observed: names(),
        engines: engines.into_iter().collect(),
        ..TestResult::new("store-buffering".into(), Arc::default())
    }
}

pub(crate) fn engine(engine: Engine, status: Status) -> EngineResult {
    let outcome =
        |values: [u64; 2], forbidden| Outcome { values: values.into(), count: 1, forbidden, allowed: false };
    let broken = status == Status::Broken;
    let rows = broken.then(|| outcome([0, 0], true)).into_iter().chain([outcome([0, 1], false)]);
    let compiler =
        Compiler { label: "gcc -O2".into(), cc: "gcc".into(), version: "12".into(), flags: Vec::new() };
    EngineResult {
        outcomes: Arc::new(Outcomes::new(names(), rows)),
        failures: broken.then(|| Finding::new(FindingKind::Forbidden, "both read 0")).into_iter().collect(),
        executions: (status != Status::Skipped).then_some(2),
        compiler: matches!(engine, Engine::Compiled | Engine::Simulate | Engine::Hardware)
            .then_some(compiler),
        ..EngineResult::new(engine, status)
    }
}

pub(crate) fn hardware(broken_runs: u64, runs: u64) -> EngineResult {
    let counts = Hardware {
        runs,
        broken_runs,
        iterations: runs * 1000,
        broken_iterations: broken_runs,
        ..Hardware::default()
    };
    let status = if broken_runs > 0 { Status::Broken } else { Status::Ok };
    EngineResult { hardware: Some(Box::new(counts)), ..engine(Engine::Hardware, status) }
}
