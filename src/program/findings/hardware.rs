//! What a hardware run adds to an engine's result, and what its counts are worth.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::base::stats::Failures;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Hardware {
    /// The fresh processes that finished, or that hung in the test.
    pub runs: u64,
    /// Those in which any iteration failed.
    pub broken_runs: u64,
    pub iterations: u64,
    #[serde(default)]
    pub broken_iterations: u64,
    pub seconds: f64,
    /// An emulated run is no evidence about ordering.
    pub emulated: bool,
    /// It varies the harness's settings. There are several after a merge.
    #[serde(default)]
    pub seeds: Vec<u64>,
    #[serde(default)]
    pub machine: Machine,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub control: Option<Control>,
    /// The harness's settings that provoked the most failures, in words.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provoked_by: Option<String>,
}

/// The same test with its ordering removed. If it never fails, a clean run is no evidence.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Control {
    pub iterations: u64,
    pub broken_iterations: u64,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Machine {
    /// `local`, the host, or the runner's command.
    pub name: String,
    pub cpu: String,
    pub kernel: String,
    /// Those that the test could use.
    pub cores: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub emulator: Option<String>,
}

/// A bound is the upper end of the exact (Clopper-Pearson) 95% interval.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Statistics {
    /// On the share of runs that break.
    pub run_upper_bound: f64,
    /// On the share of iterations that fail.
    pub iteration_upper_bound: f64,
    /// Whether this machine showed that it can fail the test: it is real, and the test or its control failed.
    pub evidence: bool,
}

impl Hardware {
    pub(crate) fn run_failures(&self) -> Failures {
        Failures::new(self.broken_runs.min(self.runs), self.runs)
    }

    /// None if nothing ran, or if the test has no way to fail and so no control.
    pub(crate) fn statistics(&self) -> Option<Statistics> {
        let iterations = Failures::new(self.broken_iterations.min(self.iterations), self.iterations);
        let control_failed = self.control.is_some_and(|control| control.broken_iterations > 0);
        let can_fail = self.control.is_some() || self.broken_runs > 0 || self.emulated;
        (self.runs > 0 && can_fail).then(|| Statistics {
            run_upper_bound: self.run_failures().upper_bound(),
            iteration_upper_bound: iterations.upper_bound(),
            evidence: !self.emulated && (self.broken_runs > 0 || control_failed),
        })
    }

    /// Adds more runs on the same machine.
    pub(crate) fn add(&mut self, more: &Hardware) {
        let add = |total: &mut u64, more: u64| *total = total.saturating_add(more);
        add(&mut self.runs, more.runs);
        add(&mut self.broken_runs, more.broken_runs);
        add(&mut self.iterations, more.iterations);
        add(&mut self.broken_iterations, more.broken_iterations);
        self.seconds += more.seconds;
        self.seeds.extend(&more.seeds);
        if let Some(more) = more.control {
            let control = self.control.get_or_insert_default();
            add(&mut control.iterations, more.iterations);
            add(&mut control.broken_iterations, more.broken_iterations);
        }
        self.provoked_by = self.provoked_by.take().or_else(|| more.provoked_by.clone());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_clean_run_is_evidence_only_if_its_control_failed_on_a_real_machine() {
        let evidence = |broken_iterations, emulated| {
            let control = Some(Control { iterations: 10, broken_iterations });
            Hardware { runs: 1, iterations: 10, control, emulated, ..Hardware::default() }
                .statistics()
                .unwrap()
                .evidence
        };
        assert_eq!([evidence(1, false), evidence(0, false), evidence(1, true)], [true, false, false]);
    }
}
