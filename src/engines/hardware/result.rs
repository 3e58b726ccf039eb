//! Turns a test's counts into the engine's result.

use std::sync::Arc;

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::protocol::{ALLOWED, Counts, End, FORBIDDEN, Transcript};
use crate::base::text::thousands;
use crate::program::Fault;
use crate::program::findings::{
    Engine, EngineResult, Finding, FindingKind, Hardware, Outcome, Outcomes, Status,
};
use crate::read::lang::Test;

/// The faults in the order of their bits. The next bit is a hang.
const FAULTS: [Fault; 6] = [
    Fault::Assertion,
    Fault::IndexOutOfRange,
    Fault::DivisionByZero,
    Fault::ShiftTooFar,
    Fault::ReadOnly,
    Fault::BadAddress,
];

/// What the harness's numbers stand for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Legend {
    pub threads: Vec<String>,
    pub observed: Arc<[String]>,
}

impl Legend {
    pub(crate) fn of(test: &Test) -> Legend {
        Legend {
            threads: test.threads.iter().map(|thread| thread.name.clone()).collect(),
            observed: test.observed.iter().map(|watched| watched.name.clone()).collect(),
        }
    }
}

/// The result of one case. `stopped` says why the program ended, in case that was too soon.
pub(crate) fn result(transcript: &Transcript, case: usize, legend: &Legend, stopped: &str) -> EngineResult {
    let counts = &transcript.cases[case];
    let reason = match counts.end {
        Some(End::Done) => None,
        Some(lost) => Some(lost.to_string()),
        None => Some(stopped.to_owned()),
    };
    let (Some(machine), 1..) = (&transcript.machine, counts.runs) else {
        return EngineResult::inconclusive(Engine::Hardware, reason.unwrap_or_default());
    };
    let status = match reason {
        _ if counts.broken_runs > 0 => Status::Broken,
        Some(_) => Status::Inconclusive,
        None => Status::Ok,
    };
    let outcomes = outcomes(counts, legend);
    let hardware = Hardware {
        runs: counts.runs,
        broken_runs: counts.broken_runs,
        iterations: counts.iterations,
        broken_iterations: counts.broken_iterations,
        seconds: counts.nanoseconds as f64 / 1e9,
        emulated: machine.emulator.is_some(),
        seeds: vec![transcript.seed],
        machine: machine.clone(),
        control: counts.control,
        provoked_by: counts.provoked_by.clone(),
    };
    EngineResult {
        reason: reason.map(|reason| format!("after {} of {} runs, {reason}", counts.runs, transcript.runs)),
        failures: failures(counts, &outcomes, legend),
        outcomes_cut: counts.unlisted > 0,
        outcomes: Arc::new(outcomes),
        notes: notes(counts, legend, machine.cores),
        hardware: Some(Box::new(hardware)),
        ..EngineResult::new(Engine::Hardware, status)
    }
}

fn outcomes(counts: &Counts, legend: &Legend) -> Outcomes {
    let rows = counts.outcomes.iter().map(|(values, &(marks, count))| Outcome {
        values: values.clone(),
        count,
        forbidden: marks & FORBIDDEN != 0,
        allowed: marks & ALLOWED != 0,
    });
    Outcomes::new(Arc::clone(&legend.observed), rows)
}

/// The commonest forbidden outcome, and each kind of fault.
fn failures(counts: &Counts, outcomes: &Outcomes, legend: &Legend) -> Vec<Finding> {
    let commonest = outcomes.iter().filter(|outcome| outcome.forbidden).max_by_key(|outcome| outcome.count);
    let forbidden = commonest.map(|outcome| {
        let message = format!("forbidden outcome {}", outcomes.describe(&outcome.values));
        Finding::new(FindingKind::Forbidden, message)
    });
    let bits = (0..=FAULTS.len()).cartesian_product(counts.faults.keys());
    let kinds = bits.filter(|&(bit, key)| key >> bit & 1 != 0).map(|(bit, key)| (bit, (key >> 32) as usize));
    let faults = kinds.unique().map(|(bit, thread)| {
        let thread = thread.checked_sub(1).and_then(|thread| legend.threads.get(thread));
        let place = thread.map(|name| format!(" in {name}")).unwrap_or_default();
        match FAULTS.get(bit) {
            Some(fault) => Finding::new(FindingKind::Fault, format!("{fault}{place}")),
            None => Finding::new(FindingKind::Hang, "hang: every unfinished thread kept spinning"),
        }
    });
    forbidden.into_iter().chain(faults).collect_vec()
}

fn notes(counts: &Counts, legend: &Legend, cores: u32) -> Vec<String> {
    let threads = legend.threads.len();
    let crowded = (threads > cores as usize).then(|| {
        format!(
            "more threads ({threads}) than cores ({cores}), so they took turns and some outcomes cannot show"
        )
    });
    let unlisted = (counts.unlisted > 0).then(|| {
        format!(
            "too many outcomes to list: {} iterations were judged but left out",
            thousands(counts.unlisted)
        )
    });
    crowded.into_iter().chain(unlisted).collect()
}

#[cfg(test)]
#[test]
fn each_fault_has_the_bit_that_emitted_code_gives_it() {
    assert!(FAULTS.iter().enumerate().all(|(bit, &fault)| fault as usize == bit));
}
