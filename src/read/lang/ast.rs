//! Checked code: every name is resolved, and every function of the file is inlined.
//!
//! Values are `u64` unless they are [wide](super::wide), and evaluation goes left to right. `for`, `+=`, `-x` and the like have become the
//! forms here. Spans are in the file that holds the code: what was inlined points into its function.

use smallvec::SmallVec;

use super::{Callee, Returns};
use crate::program::{BinOp, Half, LocationId, Operation, Order};
use crate::read::input::Span;

/// The code of a thread, or of a backend's operation.
#[derive(Clone, Debug, Default)]
pub(crate) struct Body {
    /// Each starts at 0.
    pub locals: Vec<Local>,
    pub statements: Vec<Statement>,
}

/// An index into [`Body::locals`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LocalId(pub u32);

impl LocalId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Local {
    /// An identifier. It is unique only among the locals that are not `inlined`.
    pub name: String,
    /// It belongs to one [`Inlined`] call.
    pub inlined: bool,
    /// It is sure to be assigned before it is read, so its starting value does not matter.
    pub assigned_first: bool,
    /// It has 128 bits.
    pub wide: bool,
    /// Its first mention.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) struct Statement {
    pub kind: StatementKind,
    /// With its `;`, if it has one.
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum StatementKind {
    Assign(LocalId, Expr),
    /// A store that is not atomic. The index is evaluated before the value.
    Store(Place, Expr),
    Evaluate(Expr),
    Assert(Expr),
    If {
        condition: Expr,
        then: Vec<Statement>,
        otherwise: Vec<Statement>,
    },
    Loop(Loop),
    Break,
    /// Goes on to the innermost loop's `step`.
    Continue,
    /// Leaves the innermost [`Inlined`] call, or else the body.
    Return(Option<Expr>),
}

/// `for (; condition; step) body`, or with `body_first`, `do body while (condition)`.
#[derive(Clone, Debug)]
pub(crate) struct Loop {
    pub condition: Expr,
    pub body: Vec<Statement>,
    pub step: Vec<Statement>,
    pub body_first: bool,
}

#[derive(Clone, Debug)]
pub(crate) struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub(crate) enum ExprKind {
    Const(u64),
    Local(LocalId),
    /// A load that is not atomic.
    Load(Place),
    Not(Box<Expr>),
    /// `~`, at the operand's width.
    Complement(Box<Expr>),
    /// `pair(low, high)`, of two values of 64 bits.
    Pair(Box<Expr>, Box<Expr>),
    /// `low(v)` or `high(v)`.
    Half(Half, Box<Expr>),
    /// One of C's unsigned operators. Dividing by zero and shifting by 64 or more are failures.
    Binary(BinOp, Box<Expr>, Box<Expr>),
    And(Box<Expr>, Box<Expr>),
    Or(Box<Expr>, Box<Expr>),
    /// `condition ? then : otherwise`, which branches.
    Conditional(Box<Expr>, Box<Expr>, Box<Expr>),
    Call(Box<Call>),
    Inlined(Box<Inlined>),
}

/// A location, or an element of one. In a backend's operation it is always that operation's own.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub location: LocationId,
    /// An array has one and a scalar none. Past the end, it is a failure.
    pub index: Option<Box<Expr>>,
    /// It has 128 bits.
    pub wide: bool,
}

/// A call of a portable operation or a primitive, with the arguments that its signature has.
/// The place's index is evaluated first, then the value, and then `expected` is read.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub callee: Callee,
    /// The callee's name.
    pub name: Span,
    pub place: Option<Place>,
    /// By reference: a failed compare-and-swap assigns it.
    pub expected: Option<LocalId>,
    pub value: Option<Expr>,
    /// A primitive's order, and then a compare-and-swap's order on failure, each with its word in the file.
    pub orders: SmallVec<[(Order, Span); 2]>,
}

/// Statements inside an expression: a call of a function, or a form such as `(r = read(x))`. Its value
/// is what they return, or else 0.
#[derive(Clone, Debug)]
pub(crate) struct Inlined {
    /// These are set to 0 first.
    pub locals: Vec<LocalId>,
    /// The arguments that are passed by value are assigned first. No `break` leaves them.
    pub statements: Vec<Statement>,
}

/// A statement or an expression, as [`Body::walk`] meets it.
#[derive(Clone, Copy)]
pub(crate) enum Visited<'a> {
    Statement(&'a Statement),
    Expr(&'a Expr),
}

impl Body {
    /// Visits every statement and expression, each before its parts.
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(Visited<'a>)) {
        self.statements.iter().for_each(|statement| statement.walk(visit));
    }

    /// Every call of an operation or a primitive, with the span of the whole call.
    pub(crate) fn calls(&self) -> Vec<(&Call, Span)> {
        let mut calls = Vec::new();
        self.walk(&mut |visited| {
            if let Visited::Expr(Expr { kind: ExprKind::Call(call), span }) = visited {
                calls.push((&**call, *span));
            }
        });
        calls
    }

    /// The calls that are whole statements, and come before any branch: every run of it makes them.
    pub(crate) fn certain_calls(&self) -> impl Iterator<Item = &Call> {
        let mut returned = false;
        let straight = self.statements.iter().map_while(move |statement| match &statement.kind {
            _ if returned => None,
            StatementKind::Assign(_, value) | StatementKind::Evaluate(value) => Some(value),
            StatementKind::Return(value) => {
                returned = true;
                value.as_ref()
            }
            _ => None,
        });
        straight.filter_map(|value| if let ExprKind::Call(call) = &value.kind { Some(&**call) } else { None })
    }

    /// The portable operation of each call of one.
    pub(crate) fn operations(&self) -> impl Iterator<Item = Operation> {
        self.calls().into_iter().filter_map(|(call, _)| match call.callee {
            Callee::Operation(operation) => Some(operation),
            Callee::Primitive(_) => None,
        })
    }
}

impl Statement {
    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(Visited<'a>)) {
        visit(Visited::Statement(self));
        match &self.kind {
            StatementKind::Assign(_, value)
            | StatementKind::Evaluate(value)
            | StatementKind::Assert(value)
            | StatementKind::Return(Some(value)) => value.walk(visit),
            StatementKind::Store(place, value) => {
                place.index.as_deref().into_iter().chain([value]).for_each(|part| part.walk(visit));
            }
            StatementKind::If { condition, then: first, otherwise: second }
            | StatementKind::Loop(Loop { condition, body: first, step: second, .. }) => {
                condition.walk(visit);
                first.iter().chain(second).for_each(|statement| statement.walk(visit));
            }
            StatementKind::Break | StatementKind::Continue | StatementKind::Return(None) => {}
        }
    }
}

impl Expr {
    /// Its value can only be 0 or 1.
    pub(crate) fn is_truth(&self) -> bool {
        use BinOp::{Eq, Ge, Gt, Le, Lt, Ne};
        match &self.kind {
            ExprKind::Const(0 | 1) | ExprKind::Not(_) | ExprKind::And(..) | ExprKind::Or(..) => true,
            ExprKind::Binary(op, ..) => matches!(op, Eq | Ne | Lt | Le | Gt | Ge),
            ExprKind::Call(call) => call.callee.signature().returns == Returns::Truth,
            _ => false,
        }
    }

    pub(crate) fn walk<'a>(&'a self, visit: &mut impl FnMut(Visited<'a>)) {
        visit(Visited::Expr(self));
        match &self.kind {
            ExprKind::Const(_) | ExprKind::Local(_) => {}
            ExprKind::Load(place) => place.index.iter().for_each(|index| index.walk(visit)),
            ExprKind::Not(operand) | ExprKind::Complement(operand) | ExprKind::Half(_, operand) => {
                operand.walk(visit)
            }
            ExprKind::Binary(_, a, b) | ExprKind::Pair(a, b) | ExprKind::And(a, b) | ExprKind::Or(a, b) => {
                [a, b].into_iter().for_each(|part| part.walk(visit));
            }
            ExprKind::Conditional(a, b, c) => [a, b, c].into_iter().for_each(|part| part.walk(visit)),
            ExprKind::Call(call) => {
                let index = call.place.as_ref().and_then(|place| place.index.as_deref());
                index.into_iter().chain(&call.value).for_each(|part| part.walk(visit));
            }
            ExprKind::Inlined(inlined) => {
                inlined.statements.iter().for_each(|statement| statement.walk(visit))
            }
        }
    }
}

impl Visited<'_> {
    /// The local that this very node may assign.
    pub(crate) fn assigned(self) -> Option<LocalId> {
        match self {
            Visited::Statement(Statement { kind: StatementKind::Assign(local, _), .. }) => Some(*local),
            Visited::Expr(Expr { kind: ExprKind::Call(call), .. }) => call.expected,
            Visited::Statement(_) | Visited::Expr(_) => None,
        }
    }
}
