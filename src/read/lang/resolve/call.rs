//! Calls of operations and primitives, held against their signatures.

use itertools::Itertools;

use super::expression::Need;
use super::names::{Prelude, Variable};
use super::{Binding, Resolved, Resolver};
use crate::program::Order;
use crate::read::input::{ErrorKind, Span};
use crate::read::lang::functions::{no_wide_form, wrong_arity};
use crate::read::lang::syntax::{self, Name};
use crate::read::lang::{
    Call, Callee, Expr, ExprKind, Place, Returns, SharedKind, Statement, StatementKind, Subject, spelling,
};

impl<'f> Resolver<'f> {
    pub(super) fn call(
        &mut self,
        callee: Callee,
        name: Name<'f>,
        arguments: &'f [syntax::Expr<'f>],
        span: Span,
        need: Need,
    ) -> Resolved<ExprKind> {
        let signature = callee.signature();
        if arguments.len() != signature.arity() {
            return Err(wrong_arity(self.source, span, &callee.usage(), signature.arity(), arguments.len()));
        }
        if need == Need::Value && signature.returns == Returns::Nothing {
            return Err(self
                .invalid(span, format!("`{callee}` gives no value"))
                .help("call it in a statement of its own"));
        }
        let mut arguments = arguments.iter();
        let mut next = |taken: bool| if taken { arguments.next() } else { None };
        let place = next(signature.subject != Subject::None)
            .map(|place| self.subject(callee, place.referent()))
            .transpose()?;
        let (expected, value) = (next(signature.expected).map(syntax::Expr::referent), next(signature.value));
        let orders = arguments
            .zip(signature.orders)
            .map(|(order, allowed)| self.order(callee, order, allowed))
            .try_collect()?;
        let mut call = Call { callee, name: name.span, place, expected: None, value: None, orders };
        if let Callee::Operation(operation) = callee
            && call.is_wide()
            && !operation.has_wide_form()
        {
            return Err(no_wide_form(self.source, name.span, operation));
        }
        let variable = expected.map(|expected| self.variable(expected)).transpose()?.flatten();
        call.value = value.map(|value| self.value(value)).transpose()?;
        match (expected, variable) {
            (None, _) => {}
            (Some(_), Some(Variable::Local(local))) => {
                self.uses[local.index()].assigned = true;
                call.expected = Some(local);
            }
            (Some(expected), Some(Variable::Place(place))) => {
                return self.expecting_place(call, place, expected.span, span);
            }
            (Some(expected), None) => return self.expecting_value(call, expected, span),
        }
        Ok(ExprKind::Call(Box::new(call)))
    }

    /// `compare_exchange(x, 0, 1)`: what it finds on failure is dropped.
    fn expecting_value(
        &mut self,
        mut call: Call,
        expected: &'f syntax::Expr<'f>,
        span: Span,
    ) -> Resolved<ExprKind> {
        let mut prelude = Prelude::default();
        call.place = call.place.map(|place| self.pin_place(place, &mut prelude));
        let expected = self.value(expected)?;
        call.expected = Some(self.hold("expected", expected, &mut prelude));
        prelude.push(span, StatementKind::Return(Some(Expr { kind: ExprKind::Call(Box::new(call)), span })));
        Ok(prelude.finish())
    }

    /// `compare_exchange(head, next[t], t)`: the plain location is read before, and written on failure.
    fn expecting_place(
        &mut self,
        mut call: Call,
        place: Place,
        written: Span,
        span: Span,
    ) -> Resolved<ExprKind> {
        self.require_plain(&place, written, |written| format!("expected = read({written})"))?;
        let mut prelude = Prelude::default();
        let at = |kind| Expr { kind, span };
        call.place = call.place.map(|place| self.pin_place(place, &mut prelude));
        let place = self.pin_place(place, &mut prelude);
        call.value = call.value.map(|value| at(ExprKind::Local(self.hold("desired", value, &mut prelude))));
        let expected = self.hold("expected", at(ExprKind::Load(place.clone())), &mut prelude);
        call.expected = Some(expected);
        let swapped = self.hold("swapped", at(ExprKind::Call(Box::new(call))), &mut prelude);
        let write_back = Statement { kind: StatementKind::Store(place, at(ExprKind::Local(expected))), span };
        let condition = at(ExprKind::Not(Box::new(at(ExprKind::Local(swapped)))));
        prelude.push(span, StatementKind::If { condition, then: vec![write_back], otherwise: Vec::new() });
        Ok(prelude.returning(swapped, span))
    }

    /// The location that a call works on.
    fn subject(&mut self, callee: Callee, argument: &'f syntax::Expr<'f>) -> Resolved<Place> {
        if let syntax::ExprKind::Name(name) = argument.kind {
            match self.lookup(name.text) {
                None => return Err(self.unknown_location(name)),
                // A function was handed a misspelt location, which became a local of its caller.
                Some(Binding::Local(local)) if !self.uses[local.index()].assigned => {
                    let local = &self.locals[local.index()];
                    return Err(self.unknown_location(Name { text: &local.name, span: local.span }));
                }
                Some(_) => {}
            }
        }
        let (span, written) = (argument.span, self.source.slice(argument.span));
        let Some(Variable::Place(place)) = self.variable(argument)? else {
            return Err(self
                .invalid(span, format!("`{callee}` works on a location, and `{written}` is not one"))
                .help(format!(
                    "write `{}` with a location under `shared`; a pointer is an index, as in `slot[p]`",
                    callee.usage()
                )));
        };
        match (callee.signature().subject, self.kind(&place)) {
            (Subject::Flag, Some(SharedKind::Flag)) => Ok(place),
            (Subject::Flag, None) if self.own == Subject::Flag => Ok(place),
            (Subject::Flag, _) => Err(self
                .invalid(span, format!("`{callee}` works on a flag, and `{written}` is not one"))
                .help("declare it as `flag`, or use `exchange` and `write_release`")),
            (_, Some(SharedKind::Flag)) => Err(self.misused_flag(span)),
            (_, Some(SharedKind::Plain(_))) => Err(self
                .invalid(span, format!("`{callee}` works on an atomic location, and `{written}` is plain"))
                .help(format!(
                    "use it by name, as in `r = {written}` and `{written} = 1`, or declare it `atomic`"
                ))),
            (_, Some(SharedKind::Atomic(_)) | None) => Ok(place),
        }
    }

    fn order(&self, callee: Callee, argument: &syntax::Expr, allowed: &[Order]) -> Resolved<(Order, Span)> {
        let word = match argument.kind {
            syntax::ExprKind::Name(name) => name.text,
            _ => self.source.slice(argument.span),
        };
        let (order, span) = match (self.lookup(word), spelling::order(word)) {
            (Some(Binding::Order(order, span)), _) => (order, span),
            (_, Some(order)) => (order, argument.span),
            (_, None) => {
                return Err(self
                    .source
                    .error(ErrorKind::UnknownName, argument.span, format!("`{word}` is not an order"))
                    .help(spelling::order_help(word)));
            }
        };
        if allowed.contains(&order) {
            return Ok((order, span));
        }
        let what = if callee.signature().expected {
            "a compare-and-swap's failure".to_owned()
        } else {
            format!("`{callee}`")
        };
        Err(self
            .invalid(span, format!("C does not allow the order `{order}` for {what}"))
            .help(format!("choose from {}", allowed.iter().map(|order| format!("`{order}`")).join(", "))))
    }
}
