//! Whether hardware tells two backends apart.

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::TestResult;
use crate::base::arch::Arch;
use crate::program::findings::{Engine, EngineResult};

/// Two backends' broken runs of one test, on one real machine with one compiler.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Comparison {
    pub test: String,
    pub arch: Option<Arch>,
    pub machine: String,
    pub backends: [String; 2],
    pub broken_runs: [u64; 2],
    pub runs: [u64; 2],
    /// From Fisher's exact test, two-sided.
    pub p: f64,
    /// The runs of each that would tell these two rates apart four times in five. Null if they are equal.
    pub runs_to_settle: Option<u64>,
}

pub(super) fn compare_backends(results: &[TestResult]) -> Vec<Comparison> {
    let mut comparisons = Vec::new();
    for same_test in results.chunk_by(|a, b| a.test == b.test && a.test_file == b.test_file) {
        let runs =
            same_test.iter().flat_map(|result| result.ran(Engine::Hardware).map(move |run| (result, run)));
        comparisons
            .extend(runs.collect_vec().into_iter().array_combinations().filter_map(|[a, b]| compare(a, b)));
    }
    comparisons
}

type Run<'a> = (&'a TestResult, &'a EngineResult);

fn compare((first, first_run): Run<'_>, (second, second_run): Run<'_>) -> Option<Comparison> {
    let (a, b) = (first_run.hardware.as_deref()?, second_run.hardware.as_deref()?);
    let alike = first.arch == second.arch
        && a.machine == b.machine
        && first_run.compiler.as_ref().map(|cc| &cc.label)
            == second_run.compiler.as_ref().map(|cc| &cc.label);
    let telling = !a.emulated && a.runs.min(b.runs) > 0 && a.broken_runs.max(b.broken_runs) > 0;
    (alike && telling && first.backend != second.backend).then(|| Comparison {
        test: first.test.clone(),
        arch: first.arch,
        machine: a.machine.name.clone(),
        backends: [first, second].map(|result| result.backend.clone().unwrap_or_default()),
        broken_runs: [a.broken_runs, b.broken_runs],
        runs: [a.runs, b.runs],
        p: a.run_failures().fisher_p(b.run_failures()),
        runs_to_settle: a.run_failures().runs_to_settle(b.run_failures()),
    })
}

#[cfg(test)]
mod tests {
    use super::super::Results;
    use super::super::examples::{hardware, result};
    use super::*;

    #[test]
    fn two_of_twenty_against_none_is_not_settled() {
        let other = TestResult { backend: Some("other".into()), ..result([hardware(0, 20)]) };
        let results = Results::new(vec![result([hardware(2, 20)]), other]);
        let [comparison] = &results.comparisons[..] else { panic!("{:?}", results.comparisons) };
        assert!((comparison.p - 0.487).abs() < 0.001, "{}", comparison.p);
        assert!(comparison.runs_to_settle.unwrap() > 20);
        let statistics = results.results[0].engines[0].statistics.unwrap();
        assert!((statistics.run_upper_bound - 0.316983).abs() < 1e-6);
    }
}
