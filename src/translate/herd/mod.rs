//! herd7's `.litmus` files become a program and a question. `judge/herd` answers that, and `tools/herd`
//! writes such files.

mod question;
mod read;
mod symbols;
mod types;

pub(crate) use question::{Column, Proposition, Quantifier, Question};
pub(crate) use read::parse;
pub(crate) use symbols::Symbol;
pub(crate) use types::Type;

use crate::base::arch::{Isa, MemoryModel};
use crate::program::Program;

/// A herd file, ready to explore. Its program forbids nothing: the condition is a question.
#[derive(Clone, Debug)]
pub(crate) struct HerdTest {
    pub name: String,
    /// None for a C test.
    pub isa: Option<Isa>,
    pub program: Program,
    pub question: Question,
    /// What is suspect in the file, with its place.
    pub warnings: Vec<String>,
    code: symbols::CodeNames,
}

impl HerdTest {
    pub(crate) fn model(&self) -> MemoryModel {
        self.isa.map_or(MemoryModel::Rc11, Isa::model)
    }

    /// What a value stands for, unless it is just a number.
    pub(crate) fn symbol(&self, value: u64) -> Option<Symbol<'_>> {
        symbols::location_at(&self.program.locations, value).or_else(|| self.code.symbol(value))
    }
}

/// A test's name as herd7's log has it: scripts split its lines at blanks.
pub(crate) fn one_word(name: &str) -> String {
    name.replace(|letter: char| !letter.is_alphanumeric() && !"_/.-+[]".contains(letter), "_")
}
