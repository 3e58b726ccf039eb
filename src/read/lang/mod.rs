//! The test language: from a YAML file to a checked [`Test`], or to a backend's [`Definition`]s.
//!
//! `syntax` parses each piece of code, and `resolve` turns that into the tree of `ast`.

mod ast;
mod callee;
mod definition;
mod file;
mod functions;
mod outcome;
mod resolve;
mod shared;
mod spelling;
mod syntax;
mod test;
mod wide;

pub(crate) use ast::{
    Body, Call, Expr, ExprKind, Inlined, Local, LocalId, Loop, Place, Statement, StatementKind, Visited,
};
pub(crate) use callee::{Callee, Primitive, Returns, Signature, Subject};
pub(crate) use definition::Definition;
use file::identifier;
pub(crate) use file::{required_name, schema};
pub(crate) use functions::Header;
pub(crate) use spelling::parse_width;
pub(crate) use test::{Clause, FinalValue, Role, Shared, SharedKind, Test, Thread, Watched};

use crate::program::{BinOp, Fault};
use crate::read::input::{ErrorKind, InputError, Source, Span, limits};

/// How an operator fails with this right operand, if it does.
pub(crate) fn fault(op: BinOp, right: u64) -> Option<Fault> {
    match (op, right) {
        (BinOp::Div | BinOp::Rem, 0) => Some(Fault::DivisionByZero),
        (BinOp::Shl | BinOp::Shr, 64..) => Some(Fault::ShiftTooFar),
        _ => None,
    }
}

pub(crate) fn can_fail(op: BinOp) -> bool {
    matches!(op, BinOp::Div | BinOp::Rem | BinOp::Shl | BinOp::Shr)
}

/// The operator's value, unless it fails.
pub(crate) fn fold(op: BinOp, left: u64, right: u64) -> Option<u64> {
    fault(op, right).is_none().then(|| op.apply(left, right))
}

fn too_deep(source: &Source, span: Span) -> InputError {
    let message = format!("the code is nested past the limit of {} levels", limits::NESTING);
    source.error(ErrorKind::Limit, span, message).help("split it into several statements")
}

fn too_many(source: &Source, span: Span, limit: usize, things: &str) -> InputError {
    let message = format!("the test is past the limit of {limit} {things}");
    source
        .error(ErrorKind::Limit, span, message)
        .help("make it smaller: a few are enough to show a reordering")
}
