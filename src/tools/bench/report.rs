//! The result of a benchmark, from which every output is drawn, and its saved form.
//!
//! Fields may be added. Any other change needs a new [`SCHEMA`].

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use super::{Cell, Error, Placement, Standing, Warning};
use crate::base::arch::Arch;
use crate::base::stats::{self, ALPHA, Interval, Sample, Summary};
use crate::program::findings::{Compiler, Machine};

pub(super) const SCHEMA: u32 = 1;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Report {
    pub bench_schema: u32,
    pub machine: Machine,
    /// If so, the timings are the emulator's and say nothing about the architecture.
    pub emulated: bool,
    pub method: Method,
    /// The first is the base that the others are compared with.
    pub contenders: Vec<Contender>,
    pub cells: Vec<Row>,
    pub warnings: Vec<Warning>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Method {
    /// The fresh processes that each contender finished. Each gave one sample of every cell.
    pub runs: u32,
    pub sample_seconds: f64,
    pub placement: Placement,
    /// The CPU of each thread. There are none where threads cannot be pinned.
    pub cpus: Vec<u32>,
}

/// A backend, built in one way.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Contender {
    /// What tells it from the others.
    pub label: String,
    pub backend: String,
    pub arch: Arch,
    pub compiler: Compiler,
    /// Null when the suite was not run.
    pub suite: Option<Standing>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Row {
    #[serde(flatten)]
    pub cell: Cell,
    /// One for each contender, and null where its backend lacks an operation.
    pub costs: Vec<Option<Cost>>,
}

/// Nanoseconds that a thread takes for one operation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cost {
    /// In the order of the runs.
    pub samples: Vec<f64>,
    #[serde(flatten)]
    pub summary: Summary,
    /// Against the first contender.
    pub comparison: Option<Comparison>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Comparison {
    /// Of the medians: above 1 is slower than the base.
    pub ratio: Interval,
    /// Of the Mann-Whitney test.
    pub p: f64,
    /// By Holm's method, over every comparison in the report.
    pub corrected_p: f64,
    pub difference: Difference,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Difference {
    Slower,
    Faster,
    None,
}

impl Report {
    /// Reads what `--format json` wrote.
    pub(crate) fn from_json(text: &str) -> Result<Report, Error> {
        #[derive(Deserialize)]
        struct Version {
            bench_schema: u32,
        }
        let Version { bench_schema } = serde_json::from_str(text).map_err(Error::NotAReport)?;
        if bench_schema != SCHEMA {
            return Err(Error::OtherSchema(bench_schema));
        }
        let report: Report = serde_json::from_str(text).map_err(Error::NotAReport)?;
        let count = report.contenders.len();
        if count == 0 || report.cells.iter().any(|row| row.costs.len() != count) {
            return Err(Error::NotAReport(serde::de::Error::custom(
                "a cell needs a cost for each contender",
            )));
        }
        Ok(report)
    }

    /// Every measured cost, with its cell and the index of its contender.
    pub(crate) fn costs(&self) -> impl Iterator<Item = (Cell, usize, &Cost)> {
        self.cells.iter().flat_map(|row| {
            row.costs.iter().enumerate().filter_map(|(index, cost)| Some((row.cell, index, cost.as_ref()?)))
        })
    }

    /// Whether there were enough runs for a single difference to show.
    pub(super) fn can_tell(&self) -> bool {
        self.method.runs >= runs_needed(self.comparisons().count())
    }

    pub(crate) fn comparisons(&self) -> impl Iterator<Item = (Cell, usize, Comparison)> {
        self.costs().filter_map(|(cell, index, cost)| Some((cell, index, cost.comparison?)))
    }
}

impl Comparison {
    /// Whether it is measurably slower than the base, by more than this fraction.
    pub(crate) fn slower_by(&self, fraction: f64) -> bool {
        self.difference == Difference::Slower && self.ratio.estimate > 1.0 + fraction
    }
}

/// The fewest runs with which one difference among this many comparisons survives the correction.
pub(super) fn runs_needed(comparisons: usize) -> u32 {
    (1..).find(|&runs| stats::smallest_p(runs as usize) * (comparisons as f64) < ALPHA).unwrap_or(u32::MAX)
}

/// Summarises each cell's samples, which come per contender, and compares them with the first's.
pub(super) fn analyse(samples: impl IntoIterator<Item = (Cell, Vec<Vec<f64>>)>) -> Vec<Row> {
    let mut rows = samples.into_iter().map(|(cell, samples)| row(cell, samples)).collect_vec();
    let costs = rows.iter_mut().flat_map(|row| row.costs.iter_mut().flatten());
    let comparisons = costs.filter_map(|cost| cost.comparison.as_mut()).collect_vec();
    let corrected = stats::holm(&comparisons.iter().map(|comparison| comparison.p).collect_vec());
    for (comparison, corrected_p) in comparisons.into_iter().zip(corrected) {
        comparison.corrected_p = corrected_p;
        comparison.difference = match comparison.ratio.estimate {
            ratio if corrected_p < ALPHA && ratio > 1.0 => Difference::Slower,
            ratio if corrected_p < ALPHA && ratio < 1.0 => Difference::Faster,
            _ => Difference::None,
        };
    }
    rows
}

fn row(cell: Cell, samples: Vec<Vec<f64>>) -> Row {
    let base = samples.first().and_then(|first| Sample::new(first.iter().copied()));
    let cost = |(index, samples): (usize, Vec<f64>)| {
        let sample = Sample::new(samples.iter().copied())?;
        let comparison = base.as_ref().filter(|_| index > 0).and_then(|base| {
            let (ratio, p) = (stats::bootstrap_ratio(base, &sample)?, stats::mann_whitney(base, &sample));
            Some(Comparison { ratio, p, corrected_p: 1.0, difference: Difference::None })
        });
        Some(Cost { samples, summary: sample.summary(), comparison })
    };
    Row { cell, costs: samples.into_iter().enumerate().map(cost).collect() }
}
