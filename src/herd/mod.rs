//! herd7's `.litmus` files: reading them, answering their question in herd7's log, and writing them.

mod answer;
mod log;
mod question;
mod read;
mod types;
mod write;

pub(crate) use answer::{Reply, State};
pub(crate) use log::log_of;
pub(crate) use read::parse;
pub(crate) use write::{Export, WriteError};

use crate::base::arch::{Isa, MemoryModel};
use crate::program::Program;
use question::Question;

/// A herd file, ready to explore. Its program forbids nothing: the condition is a question.
#[derive(Clone, Debug)]
pub(crate) struct HerdTest {
    pub name: String,
    /// None for a C test.
    pub isa: Option<Isa>,
    pub program: Program,
    question: Question,
}

impl HerdTest {
    pub(crate) fn model(&self) -> MemoryModel {
        self.isa.map_or(MemoryModel::Rc11, Isa::model)
    }
}
