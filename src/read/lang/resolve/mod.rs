//! From code as written to checked code: gives each name its meaning, and inlines functions.

mod assignment;
mod call;
mod expression;
mod inline;
mod names;
mod statement;

use rustc_hash::FxHashMap;

use super::functions::{Functions, Header};
use super::shared::Locations;
use super::syntax::Block;
use super::{Body, Local, LocalId, Signature, Subject, too_deep, wide};
use crate::program::{LocationId, Order};
use crate::read::input::{ErrorKind, InputError, Source, Span, limits};

type Resolved<T> = Result<T, InputError>;

/// Resolves the bodies of one file, one after the other.
pub(super) struct Resolver<'f> {
    source: &'f Source,
    functions: &'f Functions<'f>,
    locations: &'f Locations,
    /// In a backend's operation, the kind of location that it is given.
    own: Subject,
    /// In a backend's operation, whether it is the one for 128 bits.
    own_is_wide: Option<bool>,
    /// Whether the present body has anything of 128 bits.
    met_wide: bool,
    locals: Vec<Local>,
    /// For each local.
    uses: Vec<Uses>,
    scope: Scope<'f>,
    depth: usize,
    nodes: usize,
}

#[derive(Clone, Copy, Default)]
struct Uses {
    assigned: bool,
    read: bool,
}

/// A thread, an operation, or one call of a function.
#[derive(Default)]
struct Scope<'f> {
    names: FxHashMap<&'f str, Binding>,
    /// The locals made for it, if it is a call.
    fresh: Option<Vec<LocalId>>,
    loops: usize,
    /// How many constructs around the present statement might skip it.
    guards: usize,
    returns_value: bool,
}

/// What a name stands for.
#[derive(Clone, Copy)]
enum Binding {
    Local(LocalId),
    /// A scalar, or a whole array.
    Location(LocationId),
    Element(LocationId, Index),
    /// A parameter that is given a constant, and never assigned.
    Const(u64),
    Order(Order, Span),
}

/// An index that has been evaluated.
#[derive(Clone, Copy)]
enum Index {
    Const(u64),
    Local(LocalId),
}

/// An operation's body, and which of its locals are parameters.
pub(super) struct OperationBody {
    pub body: Body,
    pub expected: Option<LocalId>,
    pub value: Option<LocalId>,
}

impl<'f> Resolver<'f> {
    pub(super) fn new(
        source: &'f Source,
        functions: &'f Functions<'f>,
        locations: &'f Locations,
    ) -> Resolver<'f> {
        Resolver {
            source,
            functions,
            locations,
            own: Subject::None,
            own_is_wide: None,
            met_wide: false,
            locals: Vec::new(),
            uses: Vec::new(),
            scope: Scope::default(),
            depth: 0,
            nodes: 0,
        }
    }

    pub(super) fn body(&mut self, block: &'f Block<'f>) -> Resolved<Body> {
        let statements = self.statements(&block.statements)?;
        self.refuse_unassigned()?;
        self.uses.clear();
        self.scope = Scope::default();
        let mut body = Body { locals: std::mem::take(&mut self.locals), statements };
        if std::mem::take(&mut self.met_wide) {
            wide::infer(&mut body);
            wide::check(&body, self.source)?;
        }
        Ok(body)
    }

    pub(super) fn operation(
        &mut self,
        header: &'f Header,
        signature: Signature,
        wide: bool,
        block: &'f Block<'f>,
    ) -> Resolved<OperationBody> {
        (self.own, self.own_is_wide, self.met_wide) = (signature.subject, Some(wide), wide);
        let mut parameters = header.parameters.iter();
        if let Some(location) = parameters.next() {
            self.scope.names.insert(location, Binding::Location(LocationId(0)));
        }
        let mut parameter = |taken: bool| {
            let name = if taken { parameters.next() } else { None }?;
            let local = self.temporary(name, header.span);
            self.locals[local.index()].inlined = false;
            self.locals[local.index()].wide = wide;
            self.scope.names.insert(name, Binding::Local(local));
            Some(local)
        };
        let (expected, value) = (parameter(signature.expected), parameter(signature.value));
        Ok(OperationBody { body: self.body(block)?, expected, value })
    }

    /// Every recursion of the resolver goes through here, so that inlining can exhaust neither stack nor memory.
    fn nested<T>(&mut self, span: Span, resolve: impl FnOnce(&mut Self) -> Resolved<T>) -> Resolved<T> {
        if self.depth >= limits::NESTING {
            return Err(too_deep(self.source, span));
        }
        self.nodes += 1;
        if self.nodes > limits::INLINED_NODES {
            let limit = limits::INLINED_NODES;
            let message = format!(
                "with its functions inlined, the file is past the limit of {limit} statements and expressions"
            );
            return Err(self
                .source
                .error(ErrorKind::Limit, span, message)
                .help("use a loop in place of repeated calls"));
        }
        self.depth += 1;
        let resolved = resolve(self);
        self.depth -= 1;
        resolved
    }

    /// For code that might not run.
    fn guarded<T>(&mut self, resolve: impl FnOnce(&mut Self) -> Resolved<T>) -> Resolved<T> {
        self.scope.guards += 1;
        let resolved = resolve(self);
        self.scope.guards -= 1;
        resolved
    }

    fn invalid(&self, span: Span, message: impl Into<String>) -> InputError {
        self.source.error(ErrorKind::Invalid, span, message)
    }
}
