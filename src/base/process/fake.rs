//! An executor for tests, which starts nothing.

use std::collections::VecDeque;
use std::sync::Mutex;

use super::{Command, Ending, Error, Executor, Output};

/// Gives its replies in order. After the last, no program is found.
#[derive(Debug, Default)]
pub(crate) struct Fake {
    replies: Mutex<VecDeque<Output>>,
    commands: Mutex<Vec<String>>,
}

impl Fake {
    pub(crate) fn reply(self, ending: Ending, stdout: &str, stderr: &str) -> Fake {
        let output = Output { ending, stdout: stdout.to_owned(), stderr: stderr.to_owned() };
        self.replies.lock().unwrap().push_back(output);
        self
    }

    /// What it was asked to run.
    pub(crate) fn commands(&self) -> Vec<String> {
        self.commands.lock().unwrap().clone()
    }
}

impl Executor for Fake {
    fn execute(&self, command: &Command, on_line: Option<&mut dyn FnMut(&str)>) -> Result<Output, Error> {
        self.commands.lock().unwrap().push(command.to_string());
        let not_found = || Error::NotFound { program: command.program.to_string_lossy().into_owned() };
        let mut output = self.replies.lock().unwrap().pop_front().ok_or_else(not_found)?;
        if let Some(on_line) = on_line {
            let complete = output.stdout.rfind('\n').map_or(0, |end| end + 1);
            output.stdout.drain(..complete).as_str().lines().for_each(on_line);
        }
        Ok(output)
    }
}
