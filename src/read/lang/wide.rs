//! Which values have 128 bits.
//!
//! A value is *wide* if it comes from a `u128` location or from `pair`, or is computed from one that is. A local
//! is wide if anything wide is assigned to it. All other values have 64 bits, and are zero-extended where they
//! meet a wide one.

use super::{Body, Call, Expr, ExprKind, Local, LocalId, Place, Returns, Statement, StatementKind, Visited};
use crate::program::{BinOp, Half};
use crate::read::input::{ErrorKind, InputError, Source};

/// A function that makes a wide value or takes one apart. A file's own function of that name hides it.
#[derive(Clone, Copy)]
pub(super) enum Helper {
    Pair,
    Half(Half),
}

impl Helper {
    pub(super) fn called(name: &str) -> Option<Helper> {
        Some(match name {
            "pair" => Helper::Pair,
            "low" => Helper::Half(Half::Low),
            "high" => Helper::Half(Half::High),
            _ => return None,
        })
    }

    /// How a call is written, and how many arguments that is.
    pub(super) fn usage(self) -> (String, usize) {
        match self {
            Helper::Pair => ("pair(low, high)".to_owned(), 2),
            Helper::Half(half) => (format!("{half}(v)"), 1),
        }
    }
}

impl Expr {
    /// `locals` are those of its body.
    pub(crate) fn is_wide(&self, locals: &[Local]) -> bool {
        self.widens(&mut |local| locals[local.index()].wide)
    }

    /// Whether it is wide, if the locals are as `is_wide` says. Until one is, that is asked of all that matter.
    fn widens(&self, is_wide: &mut impl FnMut(LocalId) -> bool) -> bool {
        match &self.kind {
            ExprKind::Pair(..) => true,
            ExprKind::Local(local) => is_wide(*local),
            ExprKind::Load(place) => place.wide,
            ExprKind::Call(call) => call.is_wide() && call.callee.signature().returns == Returns::Value,
            ExprKind::Complement(operand) => operand.widens(is_wide),
            ExprKind::Binary(..) if self.is_truth() => false,
            ExprKind::Binary(_, a, b) | ExprKind::Conditional(_, a, b) => {
                a.widens(is_wide) || b.widens(is_wide)
            }
            ExprKind::Inlined(inlined) => returns_wide(&inlined.statements, is_wide),
            ExprKind::Const(_)
            | ExprKind::Not(_)
            | ExprKind::And(..)
            | ExprKind::Or(..)
            | ExprKind::Half(..) => false,
        }
    }
}

impl Call {
    /// Whether its location has 128 bits.
    pub(crate) fn is_wide(&self) -> bool {
        self.place.as_ref().is_some_and(|place| place.wide)
    }
}

fn returns_wide(statements: &[Statement], is_wide: &mut impl FnMut(LocalId) -> bool) -> bool {
    statements.iter().any(|statement| match &statement.kind {
        StatementKind::Return(Some(value)) => value.widens(is_wide),
        StatementKind::If { then, otherwise, .. } => {
            returns_wide(then, is_wide) || returns_wide(otherwise, is_wide)
        }
        StatementKind::Loop(repeated) => returns_wide(&repeated.body, is_wide),
        _ => false,
    })
}

/// Marks the locals that are wide, beside those that are marked already.
pub(super) fn infer(body: &mut Body) {
    let ids = (0..).map(LocalId).zip(&body.locals);
    let mut pending: Vec<LocalId> = ids.filter(|(_, local)| local.wide).map(|(id, _)| id).collect();
    // By local, those that it is assigned to.
    let mut feeds = vec![Vec::new(); body.locals.len()];
    body.walk(&mut |visited| match visited {
        Visited::Statement(Statement { kind: StatementKind::Assign(target, value), .. }) => {
            let mut note = |source: LocalId| {
                feeds[source.index()].push(*target);
                false
            };
            pending.extend(value.widens(&mut note).then_some(*target));
        }
        Visited::Expr(Expr { kind: ExprKind::Call(call), .. }) if call.is_wide() => {
            pending.extend(call.expected)
        }
        _ => {}
    });
    while let Some(local) = pending.pop() {
        body.locals[local.index()].wide = true;
        pending.append(&mut feeds[local.index()]);
    }
}

/// Refuses a wide value where only 64 bits have a meaning.
pub(super) fn check(body: &Body, source: &Source) -> Result<(), InputError> {
    let mut first = None;
    body.walk(&mut |visited| first = first.take().or_else(|| misuse(visited, &body.locals, source)));
    first.map_or(Ok(()), Err)
}

fn misuse(visited: Visited, locals: &[Local], source: &Source) -> Option<InputError> {
    let refuse = |value: &Expr, what: &str| {
        value.is_wide(locals).then(|| {
            let message = format!("this has 128 bits, and {what} has at most 64");
            source
                .error(ErrorKind::Invalid, value.span, message)
                .help("take one half, with `low(…)` or `high(…)`")
        })
    };
    let index = |place: &Place| refuse(place.index.as_deref()?, "an index");
    let expr = match visited {
        Visited::Statement(Statement { kind: StatementKind::Store(place, _), .. }) => return index(place),
        Visited::Statement(_) => return None,
        Visited::Expr(expr) => expr,
    };
    match &expr.kind {
        ExprKind::Load(place) => index(place),
        ExprKind::Pair(a, b) => [a, b].into_iter().find_map(|half| refuse(half, "a half of a pair")),
        ExprKind::Binary(BinOp::Mul | BinOp::Div | BinOp::Rem | BinOp::Shl | BinOp::Shr, a, b) => {
            [a, b].into_iter().find_map(|operand| refuse(operand, "an operand of `*`, `/`, `%` or a shift"))
        }
        ExprKind::Call(call) => call.place.as_ref().and_then(index).or_else(|| {
            let expected = call.expected.filter(|_| !call.is_wide())?;
            let value = Expr { kind: ExprKind::Local(expected), span: locals[expected.index()].span };
            refuse(&value, "the location that a compare-and-swap expects it in")
        }),
        _ => None,
    }
}
