//! A test that has been read and checked.

use super::{Body, LocalId};
use crate::program::{Condition, Half, LocationId, Operation, Width};
use crate::read::input::{InputError, Source, Span};
use std::collections::BTreeSet;

#[derive(Clone, Debug)]
pub(crate) struct Test {
    /// All that is needed to build the test again.
    pub source: Source,
    /// Any text at all, like `about` and the tags. Every other name is an identifier.
    pub name: String,
    pub about: String,
    pub tags: Vec<String>,
    /// It is embedded in the binary.
    pub built_in: bool,
    pub role: Role,
    /// Indexed by [`LocationId`], as in the expanded program.
    pub shared: Vec<Shared>,
    pub threads: Vec<Thread>,
    /// An outcome is the final value of each of these, as in the expanded program.
    pub observed: Vec<Watched>,
    pub forbid: Option<Clause>,
    pub allow: Option<Clause>,
}

/// Why a test is part of a run, which decides the backends that it applies to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    /// It applies to every backend.
    #[default]
    Asked,
    /// A contract test that came with the suite: it applies where its operations are offered.
    Contract,
    /// Such a test at one of its two widths, for a backend that lacks the other.
    StandIn { other: Width },
}

#[derive(Clone, Debug)]
pub(crate) struct Shared {
    pub name: String,
    pub kind: SharedKind,
    /// It is declared with a length, which may be 1.
    pub array: bool,
    /// One value for each element, or for 128 bits its two halves. A flag's is 0 here, and whatever means free in a
    /// backend.
    pub initial: Vec<u64>,
    pub read_only: bool,
}

impl Shared {
    pub(crate) fn is_wide(&self) -> bool {
        self.kind.words() == 2
    }

    /// How many elements it has.
    pub(crate) fn length(&self) -> usize {
        self.initial.len() / self.kind.words()
    }
}

impl SharedKind {
    /// How many values one element has in [`Shared::initial`].
    pub(super) fn words(self) -> usize {
        if matches!(self, SharedKind::Atomic(Width::U128) | SharedKind::Plain(Width::U128)) { 2 } else { 1 }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SharedKind {
    Atomic(Width),
    Plain(Width),
    /// The backend gives it a width.
    Flag,
}

#[derive(Clone, Debug)]
pub(crate) struct Thread {
    pub name: String,
    pub body: Body,
}

#[derive(Clone, Debug)]
pub(crate) struct Watched {
    /// `consumer.seen`, `count`, `next[1]` or `high(top)`.
    pub name: String,
    pub what: FinalValue,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FinalValue {
    Local {
        thread: usize,
        local: LocalId,
        /// The low one, unless the local is wide.
        half: Half,
    },
    /// `index` is into [`Shared::initial`]. A flag is seen as 1 when taken.
    Element { location: LocationId, index: usize },
}

/// A `forbid` or an `allow`.
#[derive(Clone, Debug)]
pub(crate) struct Clause {
    /// Over [`Test::observed`].
    pub condition: Condition,
    /// As it was written.
    pub text: String,
    pub span: Span,
}

impl Test {
    pub(crate) fn parse(source: Source) -> Result<Test, InputError> {
        super::file::parse(&source)
    }

    pub(crate) fn has_tag(&self, tag: &str) -> bool {
        self.tags.iter().any(|own| own == tag)
    }

    /// The portable operations that its threads call.
    pub(crate) fn operations(&self) -> BTreeSet<Operation> {
        self.threads.iter().flat_map(|thread| thread.body.operations()).collect()
    }
}
