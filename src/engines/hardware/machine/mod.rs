//! Somewhere to run a compiled program: here, under qemu-user, over ssh, or through a command.
//!
//! A machine keeps no state. Each execution takes the program there and removes it again, so that
//! nothing is left to clean up when a connection drops.

mod choice;
mod error;
mod system;
#[cfg(test)]
mod tests;

use std::path::Path;
use std::sync::{Arc, OnceLock};
use std::time::{Duration, Instant};

use itertools::Itertools;

pub(crate) use choice::{Choice, MachinesConfig, Words};
pub(crate) use error::MachineError;

use crate::base::arch::{Arch, Isa};
use crate::base::process::{self, Command, Ending, Executor, Output, System};
use crate::base::shell::join;
use crate::base::text::one_line;
use crate::program::findings;
use crate::translate::toolchain::Link;

/// Portable C for clocks, threads, CPUs, pinning and `lit_describe`. It goes before any other header.
pub(crate) const PLATFORM: &str = concat!(include_str!("../c/platform.h"), include_str!("../c/describe.h"));

const DEFAULT_PATIENCE: Duration = Duration::from_secs(30);

#[derive(Clone, Debug)]
pub(crate) struct Machine {
    name: String,
    ssh: Option<Ssh>,
    /// The words before the program's path. With `ssh`, they run on the host.
    runner: Vec<String>,
    /// Whether the runner is known to be an emulator without asking the program.
    emulated: bool,
    /// How long it may stay silent.
    patience: Duration,
    deadline: Option<Instant>,
    /// The way that has worked with this runner.
    delivery: Arc<OnceLock<Delivery>>,
    executor: Arc<dyn Executor>,
}

#[derive(Clone, Debug)]
struct Ssh {
    command: Vec<String>,
    host: String,
}

/// How a runner gets at the program.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Delivery {
    /// It sees our files: an emulator, `taskset`, `srun` with a shared home.
    Path,
    /// It runs a command elsewhere and passes standard input on: `docker run -i`, `kubectl exec -i`.
    Stream,
    /// The same, but it joins its arguments for a shell: `adb shell`.
    StreamThroughShell,
}

impl Machine {
    pub(crate) fn here() -> Machine {
        Machine {
            name: "local".to_owned(),
            ssh: None,
            runner: Vec::new(),
            emulated: false,
            patience: DEFAULT_PATIENCE,
            deadline: None,
            delivery: Arc::default(),
            executor: Arc::new(System),
        }
    }

    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Whether programs run on it directly.
    pub(crate) fn is_here(&self) -> bool {
        self.ssh.is_none() && self.runner.is_empty()
    }

    /// Without one, it may be using the cores of this machine.
    pub(super) fn host(&self) -> Option<&str> {
        self.ssh.as_ref().map(|ssh| ssh.host.as_str())
    }

    /// The same machine, which stops its programs at `deadline`.
    pub(super) fn until(&self, deadline: Option<Instant>) -> Machine {
        Machine { deadline, ..self.clone() }
    }

    /// What is known before anything has run. The program's own description has the last word.
    pub(crate) fn is_emulated(&self) -> bool {
        self.emulated
    }

    /// The words before a program that an emulated one starts there.
    pub(super) fn emulator(&self) -> &[String] {
        &self.runner
    }

    pub(crate) fn link(&self) -> Link {
        if self.is_here() { Link::Dynamic } else { Link::Static }
    }

    /// Reads the line that `lit_describe` printed on this machine. Any other line gives `None`.
    pub(crate) fn description(&self, line: &str) -> Option<findings::Machine> {
        let mut description = parse_description(&self.name, line)?;
        self.label(&mut description);
        Some(description)
    }

    /// An emulator that the program could not see is one all the same.
    pub(super) fn label(&self, description: &mut findings::Machine) {
        if self.emulated {
            description.emulator.get_or_insert_with(|| "an emulator".to_owned());
        }
    }

    /// Runs `program` there, and gives each line that it prints to `on_line`. It must exit with status
    /// 0. It may stay silent for `silence`, beyond the time that the machine is given to answer.
    pub(crate) fn execute(
        &self,
        program: &Path,
        args: &[String],
        silence: Duration,
        on_line: &mut dyn FnMut(&str),
    ) -> Result<(), MachineError> {
        let mut first_failure = None;
        for delivery in self.deliveries() {
            let command = self.command(delivery, program, args)?;
            let command = command
                .timeout_on_silence(self.patience.saturating_add(silence), is_answer)
                .deadline(self.deadline);
            let mut answered = false;
            let mut listen = |line: &str| {
                answered |= is_answer(line);
                on_line(line);
            };
            let output = self.executor.execute(&command, Some(&mut listen)).map_err(|e| self.error(e))?;
            if let Some(system) = system::refusing(&output) {
                return Err(MachineError::OtherSystem { machine: self.name.clone(), system });
            }
            let not_started = !answered && matches!(output.ending, Ending::Exited(1..));
            let result = self.judge(output, program);
            if !not_started {
                self.delivery.get_or_init(|| delivery);
                return result;
            }
            first_failure.get_or_insert(result);
        }
        first_failure.expect("there is always a delivery")
    }

    /// The instruction set of an ssh host, if it answers and litmus knows it.
    fn ask_isa(&self) -> Option<Isa> {
        let command = self.ssh.as_ref()?.command("uname -m").timeout(self.patience);
        let output = self.executor.run(&command).ok()?;
        output.stdout.lines().last()?.trim().parse().ok().map(Arch::isa)
    }

    fn deliveries(&self) -> Vec<Delivery> {
        match self.delivery.get() {
            Some(known) => vec![*known],
            None if self.ssh.is_some() => vec![Delivery::StreamThroughShell],
            None if self.is_here() || self.emulated => vec![Delivery::Path],
            None => vec![Delivery::Path, Delivery::Stream, Delivery::StreamThroughShell],
        }
    }

    fn command(&self, delivery: Delivery, program: &Path, args: &[String]) -> Result<Command, MachineError> {
        let unreadable = |reason| MachineError::Unreadable { program: program.to_owned(), reason };
        if delivery == Delivery::Path {
            let program = std::path::absolute(program).map_err(unreadable)?;
            let command = match self.runner.as_slice() {
                [] => Command::new(program),
                runner => command_of(runner).arg(program),
            };
            return Ok(command.args(args));
        }
        let bytes = std::fs::read(program).map_err(unreadable)?;
        let remote_runner = if self.ssh.is_some() { self.runner.as_slice() } else { &[] };
        // A runner may be the way into another system: a virtual machine, or FreeBSD's Linux compatibility.
        let system = if remote_runner.is_empty() { system::needed_by(&bytes) } else { None };
        let words = receiver(bytes.len(), system, remote_runner, args);
        let command = match (&self.ssh, delivery) {
            (Some(ssh), _) => ssh.command(&join(&words)),
            (None, Delivery::Stream) => command_of(&self.runner).args(&words),
            (None, _) => command_of(&self.runner).arg(join(&words)),
        };
        Ok(command.stdin(bytes).hold_stdin())
    }

    /// An error names the program and not the whole command, which may hold the receiving script.
    fn judge(&self, output: Output, program: &Path) -> Result<(), MachineError> {
        let shown = match &self.ssh {
            Some(ssh) => command_of(&ssh.command).arg(&ssh.host),
            None if self.is_here() => Command::new(program),
            None => command_of(&self.runner),
        };
        output.success(&shown).map(drop).map_err(|error| self.error(error))
    }

    fn error(&self, error: process::Error) -> MachineError {
        match error {
            process::Error::Interrupted => MachineError::Interrupted,
            process::Error::OutOfTime => MachineError::OutOfTime,
            error => MachineError::Failed { machine: self.name.clone(), error },
        }
    }
}

impl Ssh {
    /// A child in its own process group cannot ask for a password, so it must not try.
    fn command(&self, remote: &str) -> Command {
        command_of(&self.command).args(["-T", "-o", "BatchMode=yes", "--", &self.host, remote])
    }
}

/// Whether the line is the harness's or a benchmark's. A runner may talk for ever without starting either.
fn is_answer(line: &str) -> bool {
    line.starts_with("litmus-") || line.starts_with("sample\t")
}

pub(super) fn parse_description(name: &str, line: &str) -> Option<findings::Machine> {
    let ("litmus-machine", cores, cpu, kernel, emulator) = line.split('\t').collect_tuple()? else {
        return None;
    };
    Some(findings::Machine {
        name: name.to_owned(),
        cpu: one_line(cpu).into_owned(),
        kernel: one_line(kernel).into_owned(),
        cores: cores.parse().ok()?,
        emulator: (emulator != "-").then(|| one_line(emulator).into_owned()),
    })
}

/// The command that takes a program of `size` bytes from its standard input and runs it.
fn receiver(size: usize, system: Option<&str>, runner: &[String], args: &[String]) -> Vec<String> {
    // It becomes one line, since the login shell may be csh.
    let script = include_str!("receive.sh")
        .lines()
        .filter(|line| !line.is_empty() && !line.starts_with('#'))
        .join("; ");
    let (size, runner) = (size.to_string(), join(runner));
    let fixed = ["sh", "-c", &script, "litmus", &size, system.unwrap_or_default(), &runner];
    fixed.into_iter().map(str::to_owned).chain(args.iter().cloned()).collect()
}

fn command_of(words: &[String]) -> Command {
    Command::new(&words[0]).args(&words[1..])
}
