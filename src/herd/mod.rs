//! herd7's `.litmus` files: reading them, answering their question, and writing herd7's log.

use crate::arch::{Isa, MemoryModel};
use crate::explore::Exploration;
use crate::program::Program;

/// A herd file, ready to explore. Its program forbids nothing: the condition is a question.
#[derive(Clone, Debug)]
pub(crate) struct HerdTest {
    pub name: String,
    /// None for a C test.
    pub isa: Option<Isa>,
    pub program: Program,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{kind}")]
pub(crate) struct HerdError {
    /// Bytes of the text.
    pub span: std::ops::Range<usize>,
    pub kind: ErrorKind,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum ErrorKind {
    #[error("expected {0}")]
    Expected(&'static str),
}

/// What a search says about a test's question.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Answer {
    /// The names of a state's values: `0:X0`, `[x]`.
    pub observed: Vec<String>,
    /// Those that pass the test's `filter`.
    pub states: Vec<State>,
    pub reply: Reply,
    pub frequency: Frequency,
    /// This test's part of herd7's log, with the empty line that ends it.
    pub log: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct State {
    pub values: Vec<u64>,
    /// The executions that end in it.
    pub count: u64,
    /// Whether the proposition after `exists` or `forall` is true of it.
    pub satisfies: bool,
}

/// Whether the condition holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum Reply {
    Ok,
    No,
    /// A C test has a data race.
    Undef,
    /// The search was cut short, or a thread faulted.
    Unknown,
}

/// In how many executions the proposition is true.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub(crate) enum Frequency {
    Never,
    Sometimes,
    Always,
}

pub(crate) fn parse(_text: &str) -> Result<HerdTest, HerdError> {
    Err(HerdError { span: 0..0, kind: ErrorKind::Expected("an architecture") })
}

impl HerdTest {
    pub(crate) fn model(&self) -> MemoryModel {
        self.isa.map_or(MemoryModel::Rc11, Isa::model)
    }

    /// `exploration` must be of this test's program, without symmetry reduction.
    pub(crate) fn answer(&self, _exploration: &Exploration) -> Answer {
        let (reply, frequency) = (Reply::Unknown, Frequency::Never);
        Answer { observed: Vec::new(), states: Vec::new(), reply, frequency, log: String::new() }
    }
}
