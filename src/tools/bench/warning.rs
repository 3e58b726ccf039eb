//! What spoils a measurement, each with its remedy.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::text::{counted, one_line};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub(crate) enum Warning {
    Emulated {
        emulator: String,
    },
    Governor {
        governor: String,
    },
    /// `switch` is the file that turns it off when `off` is written to it.
    Turbo {
        switch: String,
        off: String,
    },
    Load {
        load: f64,
    },
    /// The share of the samples in which a thread lost its core for a tenth of the time or more.
    Preempted {
        share: f64,
    },
    TooManyThreads {
        threads: u32,
        cores: u32,
    },
    OneCore,
    Unpinned,
    SharedCores {
        threads: u32,
        cores: u32,
    },
    OneNode,
    TooFewRuns {
        runs: u32,
        needed: u32,
    },
    Lacks {
        contender: String,
        kernels: Vec<String>,
    },
    /// Ctrl-C or a failure ended the benchmark.
    CutShort {
        runs: u32,
        planned: u32,
    },
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = match self {
            Warning::Emulated { emulator } => format!(
                "these timings are those of an emulator ({emulator}), and say nothing about the architecture: \
                 measure on a real machine with --host or --runner"
            ),
            Warning::Governor { governor } => format!(
                "the CPU's governor is `{governor}`, so its clock changes with the load: \
                 run `sudo cpupower frequency-set --governor performance`"
            ),
            Warning::Turbo { switch, off } => format!(
                "turbo is on, so the clock depends on heat and on how many cores are busy: \
                 run `echo {off} | sudo tee {switch}`"
            ),
            Warning::Load { load } => format!(
                "the machine was busy ({load:.1} other tasks wanted a core): stop the other work, or use an idle one with --host"
            ),
            Warning::Preempted { share } => format!(
                "a thread lost its core in {:.0}% of the samples, which blurs costs and hides contention: \
                 stop the other work, or raise the priority with `nice -n -20`",
                share * 100.0
            ),
            Warning::TooManyThreads { threads, cores } => format!(
                "{threads} threads take turns on {}, which measures the scheduler: use --threads {cores} or fewer",
                counted((*cores).into(), "core")
            ),
            Warning::SharedCores { threads, cores } => format!(
                "{threads} threads share {} as hardware threads, which slows each: use --threads {cores} or fewer",
                counted((*cores).into(), "physical core")
            ),
            Warning::OneCore => {
                "there is one core, so contention was not measured: use a larger machine with --host".into()
            }
            Warning::Unpinned => "threads could not be pinned, so they may move between cores: \
                                  raise --runs, or measure on Linux or FreeBSD"
                .into(),
            Warning::OneNode => "there is one NUMA node, so --placement spread is the same as compact: \
                                 use a machine with several to measure across them"
                .into(),
            Warning::TooFewRuns { runs, needed } => format!(
                "{} cannot show any difference among this many cells: use --runs {needed} or more",
                counted((*runs).into(), "run")
            ),
            Warning::Lacks { contender, kernels } => format!(
                "{contender} lacks operations, so {} went unmeasured: define them in the backend, \
                 or choose others with --op",
                kernels.join(", ")
            ),
            Warning::CutShort { runs, planned } => {
                format!("only {runs} of {planned} runs finished: run it again for the full comparison")
            }
        };
        f.write_str(&one_line(&text))
    }
}
