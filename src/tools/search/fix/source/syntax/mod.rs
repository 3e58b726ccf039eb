//! As much of the shape of C and C++ as an edit needs: tokens, functions, macros and statements.
//!
//! It reads text that is not preprocessed, with every branch of each `#if`, so it can be wrong. That costs a
//! place to edit at, or a build that fails, since only a compiler judges what an edit gives.

mod scopes;
mod statements;
mod tokens;

pub(crate) use scopes::{Scope, ScopeKind, scopes};
pub(super) use statements::{Placing, Statement};
pub(super) use tokens::Token;
