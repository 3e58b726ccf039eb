//! The flags that say where and for how long hardware runs, and how much is simulated.

use std::time::Duration;

use clap::builder::NonEmptyStringValueParser;
use clap::value_parser;

use super::options::duration;
use crate::engines::hardware::{self, Choice, Words};

#[derive(Clone, Debug, Default, clap::Args)]
pub(super) struct Machines {
    /// Run on these machines over ssh, all at once; they need no compiler
    #[arg(long = "host", value_name = "[USER@]HOST", value_delimiter = ',', help_heading = HEADING)]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    hosts: Vec<String>,

    /// Start programs through this command, such as 'srun -c4' or 'adb shell' (with --host: there)
    #[arg(long, value_name = "COMMAND", help_heading = HEADING)]
    runner: Option<Words>,

    /// Run other architectures under qemu-user, which is never evidence about ordering
    #[arg(long, help_heading = HEADING)]
    emulate: bool,

    /// The ssh command, with its options [default: ssh]
    #[arg(long, value_name = "COMMAND", env = "LITMUS_SSH", help_heading = HEADING)]
    ssh: Option<Words>,

    /// Give up on a machine that stays silent for this long [default: 30s]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = HEADING)]
    machine_timeout: Option<Duration>,
}

const HEADING: &str = "Hardware";

impl Machines {
    pub(super) fn choice(&self) -> Choice {
        let Machines { hosts, runner, emulate, ssh, machine_timeout } = self.clone();
        Choice { hosts, runner, emulate, ssh, patience: machine_timeout }
    }
}

#[derive(Clone, Copy, Debug, Default, clap::Args)]
pub(super) struct Budget {
    /// How many fresh processes run each test [default: 20], and how many runs are simulated [default: 20 to
    /// 10000, by their length]
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..), help_heading = HEADING)]
    runs: Option<u32>,

    /// How long each test runs or is simulated, over all its runs; its control takes as long [default: 3ms a run, or one
    /// execution of a program]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = HEADING)]
    time: Option<Duration>,

    /// How many iterations each run makes (5000, 1e6); with --time, whichever comes first
    #[arg(long, value_name = "N", value_parser = count, help_heading = HEADING)]
    iterations: Option<u64>,

    /// The seed of the harness's settings, and of the first simulated run [default: a random one, which is printed]
    #[arg(long, value_name = "N", help_heading = HEADING)]
    pub seed: Option<u64>,

    /// Call it a hang when every unfinished thread has spun for this much CPU time [default: 1s], or a
    /// program has run for this long [default: 5s]
    #[arg(long, value_name = "TIME", value_parser = duration, help_heading = HEADING)]
    hang_time: Option<Duration>,
}

impl Budget {
    /// It has no deadline.
    pub(super) fn budget(self) -> hardware::Budget {
        let default = hardware::Budget::default();
        hardware::Budget {
            runs: self.runs.unwrap_or(default.runs),
            names_runs: self.runs.is_some(),
            time: self.time,
            iterations: self.iterations,
            seed: self.seed.unwrap_or(default.seed),
            hang_time: self.hang_time,
            ..default
        }
    }
}

fn count(text: &str) -> Result<u64, &'static str> {
    let text = text.replace('_', "");
    let (digits, exponent) = text.split_once(['e', 'E']).unwrap_or((&text, "0"));
    let value = || digits.parse::<u64>().ok()?.checked_mul(10u64.checked_pow(exponent.parse().ok()?)?);
    value().filter(|&count| count > 0).ok_or("give a whole number above zero, such as 5000 or 1e6")
}
