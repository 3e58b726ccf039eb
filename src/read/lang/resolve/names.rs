//! What a name, or a name with an index, refers to.

use super::{Binding, Index, Resolved, Resolver, Uses};
use crate::program::LocationId;
use crate::read::input::{ErrorKind, InputError, Span, nearest, suggestion};
use crate::read::lang::syntax::{self, Name};
use crate::read::lang::{
    Expr, ExprKind, Inlined, Local, LocalId, Place, SharedKind, Statement, StatementKind, Subject, spelling,
};

/// Something that can be assigned.
pub(super) enum Variable {
    Local(LocalId),
    Place(Place),
}

impl<'f> Resolver<'f> {
    /// A parameter hides a location of the same name.
    pub(super) fn lookup(&self, name: &str) -> Option<Binding> {
        self.scope.names.get(name).copied().or_else(|| self.locations.find(name).map(Binding::Location))
    }

    /// A name that means nothing yet is a new local.
    pub(super) fn binding(&mut self, name: Name<'f>) -> Binding {
        self.lookup(name.text).unwrap_or_else(|| {
            let local = LocalId(self.locals.len() as u32);
            let inlined = self.scope.fresh.is_some();
            self.locals.push(Local {
                name: name.text.to_owned(),
                inlined,
                assigned_first: false,
                wide: false,
                span: name.span,
            });
            self.uses.push(Uses::default());
            self.scope.fresh.iter_mut().for_each(|fresh| fresh.push(local));
            self.scope.names.insert(name.text, Binding::Local(local));
            Binding::Local(local)
        })
    }

    /// A local that the caller assigns at once, and lists in an [`Inlined`].
    pub(super) fn temporary(&mut self, name: &str, span: Span) -> LocalId {
        self.locals.push(Local {
            name: name.to_owned(),
            inlined: true,
            assigned_first: true,
            wide: false,
            span,
        });
        self.uses.push(Uses { assigned: true, read: false });
        LocalId(self.locals.len() as u32 - 1)
    }

    /// The local or the place that an expression names, if it is one that names either.
    pub(super) fn variable(&mut self, expr: &'f syntax::Expr<'f>) -> Resolved<Option<Variable>> {
        let name = match &expr.kind {
            syntax::ExprKind::Index(name, index) => {
                return self.element(*name, index).map(|place| Some(Variable::Place(place)));
            }
            syntax::ExprKind::Name(name) => *name,
            _ => return Ok(None),
        };
        Ok(match self.binding(name) {
            Binding::Local(local) => Some(Variable::Local(local)),
            Binding::Location(location) if self.is_array(location) => {
                return Err(self
                    .invalid(name.span, format!("`{}` is an array", name.text))
                    .help(format!("name one element, as in `{}[0]`", name.text)));
            }
            Binding::Location(location) => Some(Variable::Place(self.place(location, None))),
            Binding::Element(location, index) => {
                Some(Variable::Place(self.place(location, Some(index.expr(name.span)))))
            }
            Binding::Const(_) | Binding::Order(..) => None,
        })
    }

    pub(super) fn element(&mut self, name: Name<'f>, index: &'f syntax::Expr<'f>) -> Resolved<Place> {
        match self.lookup(name.text) {
            Some(Binding::Location(location)) if self.is_array(location) => {
                let index = self.value(index)?;
                Ok(self.place(location, Some(index)))
            }
            Some(_) => Err(self
                .invalid(name.span, format!("`{}` is not an array", name.text))
                .help("an array is declared under `shared`, as `plain u32[3]`")),
            None => Err(self.unknown_location(name)),
        }
    }

    fn place(&mut self, location: LocationId, index: Option<Expr>) -> Place {
        let wide = self.own_is_wide.unwrap_or_else(|| self.locations.all[location.index()].is_wide());
        self.met_wide |= wide;
        Place { location, index: index.map(Box::new), wide }
    }

    fn is_array(&self, location: LocationId) -> bool {
        self.locations.all.get(location.index()).is_some_and(|shared| shared.array)
    }

    /// A backend's operation knows no declaration, and may treat its location in any way.
    pub(super) fn kind(&self, place: &Place) -> Option<SharedKind> {
        self.locations.all.get(place.location.index()).map(|shared| shared.kind)
    }

    pub(super) fn require_plain(
        &self,
        place: &Place,
        span: Span,
        atomic_way: impl FnOnce(&str) -> String,
    ) -> Resolved<()> {
        let written = self.source.slice(span);
        match self.kind(place) {
            None | Some(SharedKind::Plain(_)) => Ok(()),
            Some(SharedKind::Atomic(_)) => Err(self
                .invalid(span, format!("`{written}` is atomic, and is used only through operations"))
                .help(format!("write `{}`, or declare it `plain`", atomic_way(written)))),
            Some(SharedKind::Flag) => Err(self.misused_flag(span)),
        }
    }

    pub(super) fn misused_flag(&self, span: Span) -> InputError {
        self.invalid(
            span,
            format!("`{}` is a flag, whose values are up to the backend", self.source.slice(span)),
        )
        .help("use `test_set_flag`, `unlocked_test_flag`, `clear_flag` or `init_flag`")
    }

    pub(super) fn unknown_location(&self, name: Name) -> InputError {
        let parameters = self
            .scope
            .names
            .iter()
            .filter(|(_, binding)| matches!(binding, Binding::Location(_) | Binding::Element(..)));
        let mut names: Vec<&str> = self.locations.names().chain(parameters.map(|(name, _)| *name)).collect();
        names.sort_unstable();
        names.dedup();
        let help = match names.is_empty() && self.own == Subject::None {
            true => "a test declares its locations under `shared`".to_owned(),
            false => suggestion(name.text, names),
        };
        self.source
            .error(ErrorKind::UnknownName, name.span, format!("unknown location `{}`", name.text))
            .help(help)
    }

    pub(super) fn refuse_unassigned(&self) -> Resolved<()> {
        let locals = || self.locals.iter().zip(&self.uses);
        let Some((local, _)) = locals().find(|(_, uses)| !uses.assigned && uses.read) else {
            return Ok(());
        };
        let assigned = locals().filter(|(_, uses)| uses.assigned).map(|(other, _)| other.name.as_str());
        let name = &local.name;
        let help = match nearest(name, self.locations.names().chain(assigned)) {
            Some(near) if near == name => {
                "a function sees only its parameters, its own locals and the locations".to_owned()
            }
            Some(near) => format!("did you mean `{near}`?"),
            None if spelling::order(name).is_some() => {
                "only the `atomic_…` primitives take an order".to_owned()
            }
            None => {
                "declare it under `shared`, or assign it; threads do not see each other's locals".to_owned()
            }
        };
        Err(self
            .source
            .error(ErrorKind::UnknownName, local.span, format!("`{name}` is read, but nothing assigns it"))
            .help(help))
    }

    /// Evaluates an index now, so that the place can be used more than once.
    pub(super) fn pin(&mut self, index: Expr, prelude: &mut Prelude) -> Index {
        match index.kind {
            ExprKind::Const(value) => Index::Const(value),
            _ => Index::Local(self.hold("index", index, prelude)),
        }
    }

    pub(super) fn pin_place(&mut self, place: Place, prelude: &mut Prelude) -> Place {
        let Some(index) = place.index else { return place };
        let span = index.span;
        Place { index: Some(Box::new(self.pin(*index, prelude).expr(span))), ..place }
    }

    /// Evaluates a value now, into a new local.
    pub(super) fn hold(&mut self, name: &str, value: Expr, prelude: &mut Prelude) -> LocalId {
        let local = self.temporary(name, value.span);
        prelude.locals.push(local);
        prelude.push(value.span, StatementKind::Assign(local, value));
        local
    }
}

impl Index {
    fn expr(self, span: Span) -> Expr {
        let kind = match self {
            Index::Const(value) => ExprKind::Const(value),
            Index::Local(local) => ExprKind::Local(local),
        };
        Expr { kind, span }
    }
}

/// The statements that one expression needs, as they are gathered.
#[derive(Default)]
pub(super) struct Prelude {
    pub locals: Vec<LocalId>,
    pub statements: Vec<Statement>,
}

impl Prelude {
    pub(super) fn push(&mut self, span: Span, kind: StatementKind) {
        self.statements.push(Statement { kind, span });
    }

    pub(super) fn finish(self) -> ExprKind {
        ExprKind::Inlined(Box::new(Inlined { locals: self.locals, statements: self.statements }))
    }

    pub(super) fn returning(mut self, local: LocalId, span: Span) -> ExprKind {
        self.push(span, StatementKind::Return(Some(Expr { kind: ExprKind::Local(local), span })));
        self.finish()
    }
}
