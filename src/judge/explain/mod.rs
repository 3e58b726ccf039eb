//! Tells why a test fails, in the test's own lines.
//!
//! A witness is first replayed, independently of the engine that found it. An execution that no
//! interleaving gives has a cycle of program order and communication ([`chain`]); the steps of that
//! cycle which the model leaves unordered are the reorderings. [`reason`] says why each is allowed,
//! [`change`] finds what would forbid it, and [`text`] and [`graph`] show the result. An execution
//! without such a cycle is told as an [`interleaving`], with the one read that is [`deciding`].

mod analysis;
mod cause;
mod chain;
mod change;
mod deciding;
mod edit;
mod gloss;
mod graph;
mod interleaving;
mod ladder;
mod layout;
mod reason;
mod story;
mod tear;
#[cfg(test)]
mod tests;
mod text;
mod timeline;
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
use change::Remedy;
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
    let is_by_the_way = remedy == Remedy::Interleaving && !chain.links.is_empty();
    let Some(in_order) = is_by_the_way.then(|| change::in_order(case, witness, detail)).flatten() else {
        return Ok(told(&Analysis::new(case, story, chain, remedy), detail));
    };
    let other = Story::new(program, &in_order);
    let is_another = other.headline() != story.headline();
    Ok(told(&Analysis { is_another, ..Analysis::new(case, other, Chain::default(), remedy) }, detail))
}

fn told(analysis: &Analysis, detail: Detail) -> Explanation {
    let short =
        Explanation { short: text::short(analysis), cause: analysis.cause(), ..Explanation::default() };
    match detail {
        Detail::Short => short,
        Detail::Full => Explanation { full: text::full(analysis), graph: Some(graph::of(analysis)), ..short },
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
