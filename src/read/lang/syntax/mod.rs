//! Code as it was written: tokens, and a tree in which names are still only names.

mod expression;
mod lexer;
mod parser;
mod statement;

pub(super) use lexer::is_keyword;
pub(super) use parser::Parser;

use super::Callee;
use crate::program::BinOp;
use crate::read::input::Span;

#[derive(Clone, Copy, Debug)]
pub(super) struct Name<'a> {
    pub text: &'a str,
    pub span: Span,
}

/// The body of a thread, a function or an operation.
#[derive(Debug, Default)]
pub(super) struct Block<'a> {
    pub statements: Vec<Statement<'a>>,
    /// The calls of anything that is not built in.
    pub calls: Vec<Name<'a>>,
    /// The names that it assigns, or hands to something that might.
    pub changed: Vec<&'a str>,
}

#[derive(Debug)]
pub(super) struct Statement<'a> {
    pub kind: StatementKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub(super) enum StatementKind<'a> {
    Evaluate(Expr<'a>),
    Assert(Expr<'a>),
    If { condition: Expr<'a>, then: Vec<Statement<'a>>, otherwise: Vec<Statement<'a>> },
    Loop { condition: Expr<'a>, body: Vec<Statement<'a>>, step: Vec<Statement<'a>>, body_first: bool },
    Break,
    Continue,
    Return(Option<Expr<'a>>),
}

#[derive(Debug)]
pub(super) struct Expr<'a> {
    pub kind: ExprKind<'a>,
    pub span: Span,
    /// The levels of the tree from here down.
    height: u32,
}

#[derive(Debug)]
pub(super) enum ExprKind<'a> {
    Number(u64),
    Name(Name<'a>),
    Index(Name<'a>, Box<Expr<'a>>),
    /// `thread.local`.
    Member(Name<'a>, Name<'a>),
    AddressOf(Box<Expr<'a>>),
    Not(Box<Expr<'a>>),
    Complement(Box<Expr<'a>>),
    Binary(BinOp, Box<Expr<'a>>, Box<Expr<'a>>),
    And(Box<Expr<'a>>, Box<Expr<'a>>),
    Or(Box<Expr<'a>>, Box<Expr<'a>>),
    Conditional(Box<Expr<'a>>, Box<Expr<'a>>, Box<Expr<'a>>),
    Call {
        name: Name<'a>,
        built_in: Option<Callee>,
        arguments: Vec<Expr<'a>>,
    },
    Assign(Box<Assignment<'a>>),
}

/// `target = value`, `target op= value`, `++target` or `target++`.
#[derive(Debug)]
pub(super) struct Assignment<'a> {
    pub target: Expr<'a>,
    pub op: Option<BinOp>,
    pub value: Expr<'a>,
    pub gives_old: bool,
}

impl<'a> Expr<'a> {
    /// An argument without its `&`, which changes nothing.
    pub(super) fn referent(&self) -> &Expr<'a> {
        match &self.kind {
            ExprKind::AddressOf(referent) => referent,
            _ => self,
        }
    }
}

impl ExprKind<'_> {
    fn height(&self) -> u32 {
        1 + match self {
            ExprKind::Number(_) | ExprKind::Name(_) | ExprKind::Member(..) => 0,
            ExprKind::Index(_, a) | ExprKind::AddressOf(a) | ExprKind::Not(a) | ExprKind::Complement(a) => {
                a.height
            }
            ExprKind::Binary(_, a, b) | ExprKind::And(a, b) | ExprKind::Or(a, b) => a.height.max(b.height),
            ExprKind::Conditional(a, b, c) => a.height.max(b.height).max(c.height),
            ExprKind::Call { arguments, .. } => arguments.iter().map(|a| a.height).max().unwrap_or(0),
            ExprKind::Assign(assignment) => assignment.target.height.max(assignment.value.height),
        }
    }
}
