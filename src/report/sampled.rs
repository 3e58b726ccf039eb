//! The phrases for a result that covers only some executions: simulated runs, and one shard's part of a search.

use itertools::Itertools;

use super::details::{Remark, RemarkKind};
use super::words::Length;
use crate::base::text::{counted, one_line, shell_word};
use crate::judge::results::TestResult;
use crate::program::findings::{Engine, EngineResult, Finding, LastLine, Status};

/// A merge of many runs has as many seeds, which are all in the JSON.
const MOST_SEEDS: usize = 4;
const MOST_LINES: usize = 3;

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
        let broken = run.simulation.as_ref().filter(|simulation| simulation.counts.broken_runs > 0);
        if let Some((simulation, counts)) = broken.zip(cell(run, Length::Long)) {
            let line = |line: &LastLine| format!("{}  ({})", one_line(&line.text), counted(line.runs, "run"));
            let block = simulation.last_lines.iter().take(MOST_LINES).map(line).join("\n");
            let printed = if block.is_empty() { "" } else { ". The last line that they printed:" };
            remarks.push(Remark { block, ..Remark::new(run.engine, &format!("{counts}{printed}")) });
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
    Some(format!("simulated runs ({seeds}) are chosen to provoke: their counts are no machine's"))
}
