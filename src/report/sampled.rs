//! The phrases for a result that covers only some executions: simulated runs, and one shard's part of a search.

use itertools::Itertools;

use super::details::{Remark, RemarkKind};
use super::words::Length;
use crate::base::text::{printable, shell_word};
use crate::judge::results::TestResult;
use crate::program::findings::{Engine, EngineResult, Finding, Status};

/// A merge of many runs has as many seeds, which are all in the JSON.
const MOST_SEEDS: usize = 4;

/// A table's cell: `2/20 broken, simulated`.
pub(super) fn cell(result: &EngineResult, length: Length) -> Option<String> {
    if let Some(shard) = result.clean_part() {
        return Some(if length == Length::Short { "part".to_owned() } else { format!("part {shard} clean") });
    }
    let counts = result.simulation.as_ref()?.counts;
    let runs = format!("{}/{}", counts.broken_runs, counts.runs);
    let is_cut = result.status == Status::Inconclusive;
    // Where there is no room, the column's heading is the label.
    Some(match length {
        Length::Long => format!("{runs} broken, simulated{}", if is_cut { ", cut short" } else { "" }),
        _ => format!("{runs} {}", if is_cut { "cut short" } else { "broken" }),
    })
}

/// What is said under a result: the counts with what the program printed, and why there are no more runs.
pub(super) fn remarks(result: &TestResult) -> Vec<Remark> {
    let mut remarks = Vec::new();
    for run in result.ran(Engine::Simulate) {
        if let Some((failure, counts)) = run.failures.first().zip(cell(run, Length::Long)) {
            let printed = if failure.output.is_empty() { "" } else { ". In the first, the program printed:" };
            remarks.push(Remark {
                block: printable(&failure.output).into_owned(),
                ..Remark::new(run.engine, &format!("{counts}{printed}"))
            });
        }
        remarks.extend(run.reason.iter().map(|reason| Remark::new(run.engine, reason)));
    }
    remarks
}

/// The commands that make each simulated failure again. `subject` names the test, its backend and its target.
pub(super) fn replays(result: &TestResult, subject: &str) -> Vec<Remark> {
    let replay = |run: &EngineResult, failure: &Finding| {
        let compiler = run.compiler.iter().map(|compiler| {
            let flags = shell_word(&compiler.flags.iter().map(|flag| shell_word(flag)).join(" "));
            format!(" --cc {} --cflags {flags}", shell_word(&compiler.cc))
        });
        let (compiler, seed) = (compiler.format(""), failure.seed?);
        let command = format!("litmus run {subject}{compiler} --engine simulate --seed {seed} --runs 1");
        Some(Remark::new("replay", &command).of_kind(RemarkKind::Command))
    };
    let runs = result.ran(Engine::Simulate);
    runs.flat_map(|run| run.failures.iter().filter_map(move |failure| replay(run, failure))).collect()
}

/// What such a result is worth.
pub(super) fn footnote(result: &EngineResult) -> Option<String> {
    if result.clean_part().is_some() {
        return Some(
            "this shard searched only its part: `litmus merge` of all the shards gives the verdict"
                .to_owned(),
        );
    }
    let seeds = result.simulation.as_ref()?.simulated.iter().map(|seeds| seeds.seed).unique();
    let seeds = seeds.take(MOST_SEEDS).map(|seed| format!("--seed {seed}")).join(", ");
    Some(format!(
        "runs are simulated under the architecture's model, and say nothing of how often a machine fails; {seeds}"
    ))
}
