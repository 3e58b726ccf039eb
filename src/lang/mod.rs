//! The test language: from a YAML file to a checked [`Test`].

mod ast;
mod callee;
mod definition;
mod file;
mod test;

pub(crate) use ast::{
    Body, Call, Expr, ExprKind, Inlined, Local, LocalId, Loop, Place, Statement, StatementKind, Visited,
};
pub(crate) use callee::{Callee, Primitive, Returns, Signature, Subject};
pub(crate) use definition::{Definition, Header, parse_width, required_name};
pub(crate) use test::{Clause, FinalValue, Shared, SharedKind, Test, Thread, Watched};
