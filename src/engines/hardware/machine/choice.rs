//! Which machines run an architecture: those of the command line, else those of `litmus.yaml`, else
//! this one.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::time::Duration;

use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{DEFAULT_PATIENCE, Machine, Ssh, join};
use crate::base::arch::{Arch, Isa};
use crate::base::process::Command;
use crate::translate::toolchain;

/// What the user asked for, beside `litmus.yaml`.
#[derive(Clone, Debug, Default)]
pub(crate) struct Choice {
    pub hosts: Vec<String>,
    /// With hosts, it runs on each of them.
    pub runner: Option<Words>,
    pub emulate: bool,
    pub ssh: Option<Words>,
    /// How long a machine may stay silent.
    pub patience: Option<Duration>,
}

/// The machines of each architecture.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(transparent)]
pub(crate) struct MachinesConfig(BTreeMap<Arch, Vec<MachineConfig>>);

/// One machine. Without `host`, `runner` and `emulate`, it is this one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, default)]
struct MachineConfig {
    /// What reports call it.
    name: Option<String>,
    /// Where ssh finds it: `user@board`, or `ssh://user@board:2222`.
    host: Option<String>,
    /// The ssh command, with its options.
    ssh: Option<Words>,
    /// The command that starts a program. With `host`, it runs there.
    runner: Option<Words>,
    /// Whether it is an emulator. Without `runner`, that is qemu-user.
    emulate: bool,
}

/// A command, split into words as a shell would, with nothing expanded.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "String", into = "String")]
pub(crate) struct Words(Vec<String>);

#[derive(Debug, thiserror::Error)]
pub(crate) enum BadCommand {
    #[error("the command is empty")]
    Empty,
    #[error("the command has a quote that is never closed")]
    OpenQuote,
}

impl FromStr for Words {
    type Err = BadCommand;

    fn from_str(text: &str) -> Result<Words, BadCommand> {
        let words = shlex::split(text).ok_or(BadCommand::OpenQuote)?;
        if words.is_empty() { Err(BadCommand::Empty) } else { Ok(Words(words)) }
    }
}

impl TryFrom<String> for Words {
    type Error = BadCommand;

    fn try_from(text: String) -> Result<Words, BadCommand> {
        text.parse()
    }
}

impl From<Words> for String {
    fn from(words: Words) -> String {
        join(&words.0)
    }
}

impl Choice {
    /// Whether the command line asks for a machine, so that failing to use it is an error.
    pub(crate) fn any(&self) -> bool {
        self.emulate || self.runner.is_some() || !self.hosts.is_empty()
    }

    /// The architectures that the hosts say they have: the default when `--arch` is not given. It is
    /// empty without hosts, or when a runner or emulator stands between.
    pub(crate) fn host_archs(&self) -> Vec<Arch> {
        let isas = self.named().filter_map(|entry| self.asked_isa(&entry));
        isas.unique().filter_map(|isa| isa.to_string().parse().ok()).collect()
    }

    /// The machines of each of `archs`. An architecture that has none is left out.
    pub(crate) fn choose(&self, archs: &[Arch], config: &MachinesConfig) -> BTreeMap<Arch, Vec<Machine>> {
        let isas: Vec<Isa> = archs.iter().map(|arch| arch.isa()).unique().collect();
        // A host that fits none of them is tried on all, so that its own error is seen.
        let only = |entry: &MachineConfig| {
            (isas.len() > 1).then(|| self.asked_isa(entry)).flatten().filter(|isa| isas.contains(isa))
        };
        let named: Vec<_> = self.named().map(|entry| (only(&entry), entry)).collect();
        let entries = |arch: Arch| -> Vec<MachineConfig> {
            if named.is_empty() {
                return self.unnamed(arch, config);
            }
            let fitting = named.iter().filter(|(only, _)| only.is_none_or(|isa| isa == arch.isa()));
            fitting.map(|(_, entry)| entry.clone()).collect()
        };
        let machines = |arch: Arch| entries(arch).iter().map(|entry| self.machine(entry, arch)).collect();
        let chosen = archs.iter().map(|&arch| (arch, machines(arch)));
        chosen.filter(|(_, machines): &(Arch, Vec<Machine>)| !machines.is_empty()).collect()
    }

    /// The machines that `--host` and `--runner` name.
    fn named(&self) -> impl Iterator<Item = MachineConfig> {
        let runner_alone = (self.hosts.is_empty() && self.runner.is_some()).then_some(None);
        self.hosts.iter().unique().cloned().map(Some).chain(runner_alone).map(|host| MachineConfig {
            host,
            runner: self.runner.clone(),
            emulate: self.emulate,
            ..MachineConfig::default()
        })
    }

    fn unnamed(&self, arch: Arch, config: &MachinesConfig) -> Vec<MachineConfig> {
        let native = Arch::host().map(Arch::isa) == Some(arch.isa()) && starts_its_own_kind();
        let whole_isa = || config.0.get(&arch.isa().to_string().parse().ok()?);
        match config.0.get(&arch).or_else(whole_isa) {
            Some(entries) if !self.emulate => entries.clone(),
            _ if native => vec![MachineConfig::default()],
            _ if self.emulate => vec![MachineConfig { emulate: true, ..MachineConfig::default() }],
            _ => Vec::new(),
        }
    }

    fn asked_isa(&self, entry: &MachineConfig) -> Option<Isa> {
        let direct = entry.runner.is_none() && !entry.emulate;
        direct.then(|| self.reach(entry, Vec::new()).ask_isa()).flatten()
    }

    fn machine(&self, entry: &MachineConfig, arch: Arch) -> Machine {
        let installed = || toolchain::emulator(arch).ok().filter(|_| entry.host.is_none());
        let runner = match &entry.runner {
            Some(words) => words.0.clone(),
            None if entry.emulate => installed().unwrap_or_else(|| vec![format!("qemu-{}", arch.isa())]),
            None => Vec::new(),
        };
        self.reach(entry, runner)
    }

    fn reach(&self, entry: &MachineConfig, runner: Vec<String>) -> Machine {
        let command = entry.ssh.as_ref().or(self.ssh.as_ref());
        let command = command.map_or_else(|| vec!["ssh".to_owned()], |words| words.0.clone());
        let here = Machine::here();
        let name = entry.name.clone().or_else(|| entry.host.clone());
        Machine {
            name: name.or_else(|| (!runner.is_empty()).then(|| join(&runner))).unwrap_or(here.name),
            ssh: entry.host.clone().map(|host| Ssh { command, host }),
            runner,
            emulated: entry.emulate,
            patience: self.patience.unwrap_or(DEFAULT_PATIENCE),
            ..here
        }
    }
}

/// Whether a program for litmus's own architecture can be started. Under qemu-user, which fakes
/// `/proc/self` and not `/proc/thread-self`, that depends on the kernel's binfmt_misc.
fn starts_its_own_kind() -> bool {
    match ["self", "thread-self"].map(|which| std::fs::read_link(format!("/proc/{which}/exe"))) {
        [Ok(seen), Ok(real)] if seen != real => Command::new(seen).arg("--help").run().is_ok(),
        _ => true,
    }
}
