//! Tells why a test fails, in the test's own lines.
//!
//! A witness is first replayed, independently of the engine that found it. An execution that no
//! interleaving gives has a cycle of program order and communication ([`chain`]); the steps of that
//! cycle which the model leaves unordered are the reorderings. [`reason`] says why each is allowed,
//! [`change`] finds what would forbid it, and [`text`] and [`graph`] show the result.

mod analysis;
mod chain;
mod change;
mod edit;
mod graph;
mod ladder;
mod reason;
mod story;
#[cfg(test)]
mod tests;
mod text;
pub(crate) mod traced;

use crate::base::arch::MemoryModel;
use crate::base::error::{Blame, Blamed};
use crate::engines::explore;
use crate::engines::reference::{self, ReplayError};
use crate::judge::target::Code;
use crate::program::Program;
use crate::program::execution::Witness;
use crate::program::findings::Explanation;

use analysis::Analysis;
use chain::Chain;
use story::Story;

/// What a witness is an execution of.
#[derive(Clone, Copy)]
pub(crate) struct Case<'a> {
    /// Heads the graph: the test, the backend and the architecture.
    pub title: &'a str,
    /// The whole of the test's file.
    pub source: &'a str,
    /// The test as its backend expands it. For a backend that wraps a header, the compiled program.
    pub c11: &'a Program,
    pub code: Code<'a>,
    pub options: explore::Options,
}

impl<'a> Case<'a> {
    pub(crate) fn program(&self) -> &'a Program {
        match self.code {
            Code::C11 | Code::Interleaved | Code::Written(_) => self.c11,
            Code::Standard(_, program) | Code::Compiled(_, program) => program,
        }
    }

    pub(crate) fn model(&self) -> MemoryModel {
        match self.code {
            Code::C11 => self.options.c_model.model(),
            Code::Interleaved => MemoryModel::Sc,
            Code::Standard(arch, _) => arch.model(),
            Code::Compiled(arch, _) | Code::Written(arch) => arch.model(),
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Detail {
    /// Only [`Explanation::short`].
    #[default]
    Short,
    Full,
}

#[derive(Debug, thiserror::Error)]
#[error("a failure found under {model} does not replay: {cause}\nThis is a bug in litmus: please report it.")]
pub(crate) struct ExplainError {
    model: MemoryModel,
    cause: ReplayError,
}

impl Blamed for ExplainError {
    fn blame(&self) -> Blame {
        Blame::Tool
    }
}

/// Fails unless `witness`, replayed, is consistent under its model and reaches its failure.
pub(crate) fn explain(case: &Case, witness: &Witness, detail: Detail) -> Result<Explanation, ExplainError> {
    let (program, model) = (case.program(), case.model());
    let replay = reference::replay(program, model, witness).map_err(|cause| ExplainError { model, cause })?;
    let story = Story::new(program, witness);
    let mut chain = Chain::find(&story, model, &replay);
    let remedy = change::nearest(case, &story, &mut chain, detail);
    Ok(told(&Analysis { case, story, chain, remedy }, detail))
}

fn told(analysis: &Analysis, detail: Detail) -> Explanation {
    let short = text::short(analysis);
    match detail {
        Detail::Short => Explanation { short, ..Explanation::default() },
        Detail::Full => Explanation {
            short,
            full: text::full(analysis),
            graph: Some(graph::of(analysis)),
            ..Explanation::default()
        },
    }
}

/// The failure in one line.
pub(crate) fn headline(program: &Program, witness: &Witness) -> String {
    Story::new(program, witness).headline()
}

/// The line of the test's file at which it fails, if there is one.
pub(crate) fn line(program: &Program, witness: &Witness) -> Option<u32> {
    Story::new(program, witness).failing_line()
}
