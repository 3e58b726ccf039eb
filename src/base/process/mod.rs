//! The one way to run another program.
//!
//! A child gets its own process group, and nothing in that group outlives the call. A time limit or
//! Ctrl-C signals the group, waits a moment, then kills it. What is kept of its output is bounded.

mod error;
#[cfg(test)]
mod fake;
mod system;
#[cfg(test)]
mod tests;

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::shell;
pub(crate) use error::{Ending, Error, excerpt};
#[cfg(test)]
pub(crate) use fake::Fake;
pub(crate) use system::System;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// Starts programs: [`System`] really does, and tests have a fake.
pub(crate) trait Executor: fmt::Debug + Send + Sync {
    /// Runs `command` to its end, whichever that is. With `on_line`, each complete line of standard
    /// output goes there as it arrives, without its ending, and is not kept.
    fn execute(&self, command: &Command, on_line: Option<&mut dyn FnMut(&str)>) -> Result<Output, Error>;

    /// Like [`Executor::execute`], but any ending other than exit status 0 is an error.
    fn run(&self, command: &Command) -> Result<Output, Error> {
        self.execute(command, None)?.success(command)
    }
}

/// A program with its arguments. No shell ever sees them.
#[derive(Clone, Debug)]
pub(crate) struct Command {
    program: OsString,
    args: Vec<OsString>,
    env: Vec<(OsString, OsString)>,
    input: Option<Arc<[u8]>>,
    hold_input: bool,
    timeout: Option<Duration>,
    deadline: Option<Instant>,
    silence: Option<Duration>,
    /// Which lines break the silence.
    is_answer: fn(&str) -> bool,
}

impl Command {
    /// With empty standard input, and ten minutes to finish.
    pub(crate) fn new(program: impl AsRef<OsStr>) -> Command {
        Command {
            program: program.as_ref().to_owned(),
            args: Vec::new(),
            env: Vec::new(),
            input: None,
            hold_input: false,
            timeout: Some(DEFAULT_TIMEOUT),
            deadline: None,
            silence: None,
            is_answer: |_| true,
        }
    }

    pub(crate) fn arg(self, arg: impl AsRef<OsStr>) -> Command {
        self.args([arg])
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Command {
        self.args.extend(args.into_iter().map(|arg| arg.as_ref().to_owned()));
        self
    }

    pub(crate) fn env(mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Command {
        self.env.push((name.as_ref().to_owned(), value.as_ref().to_owned()));
        self
    }

    pub(crate) fn stdin(self, input: impl Into<Vec<u8>>) -> Command {
        Command { input: Some(input.into().into()), ..self }
    }

    /// Keeps standard input open while the program is wanted. One that is out of reach of signals, on
    /// another machine say, can take its end as the order to stop.
    pub(crate) fn hold_stdin(self) -> Command {
        Command { hold_input: true, ..self }
    }

    pub(crate) fn timeout(self, limit: Duration) -> Command {
        Command { timeout: Some(limit), ..self }
    }

    /// When the time for all the work is up. That is no fault of the program's, as a timeout is.
    pub(crate) fn deadline(self, deadline: Option<Instant>) -> Command {
        Command { deadline, ..self }
    }

    /// Lets the program run for as long as it never goes for `limit` without streaming a line that is an answer.
    pub(crate) fn timeout_on_silence(self, limit: Duration, is_answer: fn(&str) -> bool) -> Command {
        Command { timeout: None, silence: Some(limit), is_answer, ..self }
    }

    fn is_late(&self) -> bool {
        crate::base::interrupt::out_of_time()
            || self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    /// Runs it on this machine. Any ending other than exit status 0 is an error.
    pub(crate) fn run(&self) -> Result<Output, Error> {
        System.run(self)
    }

    /// Runs it on this machine, and leaves judging [`Output::ending`] to the caller.
    pub(crate) fn output(&self) -> Result<Output, Error> {
        System.execute(self, None)
    }
}

/// As a POSIX shell would take it.
impl fmt::Display for Command {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = [&self.program].into_iter().chain(&self.args);
        f.write_str(&shell::join(words.map(|word| word.to_string_lossy())))
    }
}

/// How a program ended and what it wrote. Bytes that are not UTF-8 become U+FFFD.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Output {
    pub ending: Ending,
    pub stdout: String,
    /// Its first 64 KiB.
    pub stderr: String,
}

impl Output {
    /// Turns any ending other than exit status 0 into an error.
    pub(crate) fn success(self, command: &Command) -> Result<Output, Error> {
        match self.ending {
            Ending::Exited(0) => Ok(self),
            Ending::Interrupted => Err(Error::Interrupted),
            Ending::OutOfTime => Err(Error::OutOfTime),
            ending => {
                let output = if self.stderr.trim().is_empty() { self.stdout } else { self.stderr };
                Err(Error::Failed { command: command.to_string(), ending, output })
            }
        }
    }
}
