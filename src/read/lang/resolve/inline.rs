//! Calls of the file's own functions.

use super::expression::Need;
use super::names::Prelude;
use super::{Binding, Resolved, Resolver, Scope};
use crate::read::input::Span;
use crate::read::lang::functions::wrong_arity;
use crate::read::lang::syntax::{self, Name};
use crate::read::lang::{ExprKind, spelling};

impl<'f> Resolver<'f> {
    pub(super) fn inline(
        &mut self,
        name: Name<'f>,
        arguments: &'f [syntax::Expr<'f>],
        span: Span,
        need: Need,
    ) -> Resolved<ExprKind> {
        let function = self.functions.get(name)?;
        let parameters = &function.header.parameters;
        if arguments.len() != parameters.len() {
            let usage = format!("{}({})", name.text, parameters.join(", "));
            return Err(wrong_arity(self.source, span, &usage, parameters.len(), arguments.len()));
        }
        let mut prelude = Prelude::default();
        let mut scope = Scope { fresh: Some(Vec::new()), ..Scope::default() };
        for ((parameter, changes), argument) in parameters.iter().zip(&function.changes).zip(arguments) {
            let bind = |resolver: &mut Self| {
                resolver.argument(argument.referent(), parameter, *changes, &mut prelude)
            };
            scope.names.insert(parameter, self.nested(argument.span, bind)?);
        }
        let caller = std::mem::replace(&mut self.scope, scope);
        let statements = self.statements(&function.block.statements);
        let scope = std::mem::replace(&mut self.scope, caller);
        prelude.statements.extend(statements?);
        prelude.locals.extend(scope.fresh.unwrap_or_default());
        if need == Need::Value && !scope.returns_value {
            return Err(self
                .invalid(span, format!("`{}` gives no value", name.text))
                .help("end the function with `return …`, or call it in a statement of its own"));
        }
        Ok(prelude.finish())
    }

    /// A location or a local goes by reference, and anything else by value.
    fn argument(
        &mut self,
        argument: &'f syntax::Expr<'f>,
        parameter: &str,
        changes: bool,
        prelude: &mut Prelude,
    ) -> Resolved<Binding> {
        match &argument.kind {
            syntax::ExprKind::Name(name) => match (self.lookup(name.text), spelling::order(name.text)) {
                (None, Some(order)) => return Ok(Binding::Order(order, name.span)),
                (Some(Binding::Const(_)), _) => {}
                _ => return Ok(self.binding(*name)),
            },
            syntax::ExprKind::Index(name, index) => {
                let place = self.element(*name, index)?;
                let index = place.index.map(|index| self.pin(*index, prelude));
                return Ok(index.map_or(Binding::Location(place.location), |index| {
                    Binding::Element(place.location, index)
                }));
            }
            _ => {}
        }
        let value = self.value(argument)?;
        Ok(match value.kind {
            ExprKind::Const(value) if !changes => Binding::Const(value),
            _ => Binding::Local(self.hold(parameter, value, prelude)),
        })
    }
}
