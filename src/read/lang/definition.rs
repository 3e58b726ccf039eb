//! A backend's operation, written in the test language.

use super::functions::Functions;
use super::resolve::{OperationBody, Resolver};
use super::shared::Locations;
use super::syntax::{Block, Parser};
use super::{
    Body, Expr, ExprKind, Header, LocalId, Loop, Returns, Signature, Statement, StatementKind, Visited,
};
use crate::program::{Operation, Width};
use crate::read::input::yaml::Fields;
use crate::read::input::{ErrorKind, InputError, Source, Span, limits};

/// It behaves as a C function for the location's width: `value` is cut to it, and so is a returned value.
/// A returned truth becomes 0 or 1.
#[derive(Clone, Debug)]
pub(crate) struct Definition {
    pub operation: Operation,
    /// It is for 128 bits, and no other width.
    pub wide: bool,
    /// The file that holds it.
    pub source: Source,
    /// Stands for the caller's local.
    pub expected: Option<LocalId>,
    /// Starts as a copy of the caller's value.
    pub value: Option<LocalId>,
    /// Every place in it is the location that the caller named.
    pub body: Body,
    /// The body assigns `value`.
    pub assigns_value: bool,
    /// Whatever it returns is of the right width, or 0 or 1, as it stands.
    pub returns_exactly: bool,
}

impl Definition {
    /// Reads the `ops` of a backend's file, with its `functions`.
    pub(crate) fn parse_all(source: &Source, fields: &Fields) -> Result<Vec<Definition>, InputError> {
        let mut tokens = limits::TOKENS;
        let functions = Functions::parse(source, fields, &mut tokens)?;
        let mut written: Vec<((Operation, bool), Header, Block)> = Vec::new();
        for entry in fields.entries("ops", "operations, as `read(x): …`")? {
            let header = Header::parse(&entry.key)?;
            let operation = match header.sized_operation(source) {
                Ok((operation, Some(Width::U128))) => (operation, true),
                Err(error) if header.name.ends_with("128") => return Err(error),
                _ => (header.operation(source)?, false),
            };
            if written.iter().any(|(other, ..)| *other == operation) {
                return Err(entry
                    .key
                    .error(ErrorKind::Duplicate, format!("`{}` is defined twice", header.name))
                    .help("remove one"));
            }
            let block = Parser::new(&entry.value, "an operation's code", &mut tokens)?.body()?;
            written.push((operation, header, block));
        }
        let no_locations = Locations::default();
        let mut resolver = Resolver::new(source, &functions, &no_locations);
        let define = written.iter().map(|(operation, header, block)| {
            let resolved = resolver.operation(header, Signature::of(operation.0), operation.1, block)?;
            Definition::new(*operation, resolved, source, header.span)
        });
        define.collect()
    }

    fn new(
        (operation, wide): (Operation, bool),
        resolved: OperationBody,
        source: &Source,
        key: Span,
    ) -> Result<Definition, InputError> {
        let (OperationBody { body, expected, value }, returns) = (resolved, Signature::of(operation).returns);
        if returns != Returns::Nothing && !always_returns(&body.statements) {
            let message = format!("`{operation}` can end without giving its value");
            return Err(source
                .error(ErrorKind::Invalid, key, message)
                .help("end every path with `return …`"));
        }
        let mut assigns_value = false;
        body.walk(&mut |visited| assigns_value |= value.is_some() && visited.assigned() == value);
        let returns_exactly = returns_exactly(&body, [expected, value], returns);
        Ok(Definition {
            operation,
            wide,
            source: source.clone(),
            expected,
            value,
            body,
            assigns_value,
            returns_exactly,
        })
    }
}

fn returns_exactly(body: &Body, parameters: [Option<LocalId>; 2], returns: Returns) -> bool {
    let is_exact = |expr: &Expr| {
        expr.is_truth()
            || (returns == Returns::Value && matches!(expr.kind, ExprKind::Call(_) | ExprKind::Load(_)))
    };
    let mut exact_locals: Vec<bool> =
        (0..body.locals.len() as u32).map(|local| !parameters.contains(&Some(LocalId(local)))).collect();
    let mut returned = Vec::new();
    body.walk(&mut |visited| match visited {
        Visited::Statement(Statement { kind: StatementKind::Assign(local, value), .. }) => {
            exact_locals[local.index()] &= is_exact(value)
        }
        Visited::Statement(Statement { kind: StatementKind::Return(Some(value)), .. }) => {
            returned.push(value)
        }
        _ => visited.assigned().into_iter().for_each(|expected| exact_locals[expected.index()] = false),
    });
    returned.into_iter().all(|value| match value.kind {
        ExprKind::Local(local) => exact_locals[local.index()],
        _ => is_exact(value),
    })
}

/// No path runs off the end, or returns nothing.
fn always_returns(statements: &[Statement]) -> bool {
    !falls_through(statements) && !any(statements, true, &|kind| matches!(kind, StatementKind::Return(None)))
}

fn falls_through(statements: &[Statement]) -> bool {
    statements.iter().all(|statement| match &statement.kind {
        StatementKind::Return(_) | StatementKind::Break | StatementKind::Continue => false,
        StatementKind::If { then, otherwise, .. } => falls_through(then) || falls_through(otherwise),
        StatementKind::Loop(Loop { condition, body, .. }) => {
            !matches!(condition.kind, ExprKind::Const(1..))
                || any(body, false, &|kind| matches!(kind, StatementKind::Break))
        }
        _ => true,
    })
}

/// Looks through the branches of `if`, but not into calls.
fn any(statements: &[Statement], into_loops: bool, wanted: &impl Fn(&StatementKind) -> bool) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StatementKind::If { then, otherwise, .. } => {
            any(then, into_loops, wanted) || any(otherwise, into_loops, wanted)
        }
        StatementKind::Loop(Loop { body, .. }) => into_loops && any(body, into_loops, wanted),
        kind => wanted(kind),
    })
}
