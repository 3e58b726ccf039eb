//! Locations, and calls of operations and primitives, as C.

use itertools::Itertools;

use super::body::{Scope, Writer};
use super::expression::Value;
use super::{function_name, integer_type};
use crate::program::{Fault, Width};
use crate::read::lang::{Call, Callee, LocalId, Place, Primitive, Returns, SharedKind, Signature};

/// A location whose index has been evaluated.
pub(super) struct Located {
    lvalue: String,
    pub width: Width,
    /// Its type may be something else than the integer of its width.
    wrapped: bool,
}

impl Located {
    fn pointer(&self) -> String {
        self.lvalue
            .strip_prefix('*')
            .filter(|name| name.len() == 1)
            .map_or_else(|| format!("&{}", self.lvalue), str::to_owned)
    }

    fn integer_pointer(&self) -> String {
        if self.wrapped {
            format!("({} *){}", integer_type(self.width), self.pointer())
        } else {
            self.pointer()
        }
    }

    /// As an lvalue of the integer type.
    pub(super) fn integer(&self) -> String {
        if self.wrapped { format!("*{}", self.integer_pointer()) } else { self.lvalue.clone() }
    }
}

impl Writer<'_> {
    pub(super) fn place(&mut self, place: &Place) -> Located {
        match self.scope {
            Scope::Operation { definition, width, own_type } => {
                let name =
                    Signature::of(definition.operation).parameters().first().copied().unwrap_or_default();
                Located { lvalue: format!("*{name}"), width, wrapped: own_type }
            }
            Scope::Thread { test, harness, .. } => {
                let shared = &test.shared[place.location.index()];
                let index = place.index.as_ref().map(|index| self.index(index, shared.length()));
                let lvalue = harness.place(place.location.index(), index.as_deref());
                match shared.kind {
                    SharedKind::Plain(width) => Located { lvalue, width, wrapped: false },
                    SharedKind::Atomic(width) => Located { lvalue, width, wrapped: true },
                    // A test reaches a flag only through operations, whose names have no width.
                    SharedKind::Flag => Located { lvalue, width: Width::U32, wrapped: true },
                }
            }
        }
    }

    pub(super) fn call(&mut self, call: &Call) -> Value {
        let place = call.place.as_ref().map(|place| self.place(place));
        let width = place.as_ref().map_or(Width::U32, |place| place.width);
        let value = call.value.as_ref().map(|value| self.value(value).cut(width));
        self.locate(call.name);
        self.refuse_read_only(call, width);
        let copy =
            call.expected.filter(|&id| !self.is_expected(id)).map(|id| (id, self.narrow_copy(id, width)));
        let expected = call
            .expected
            .map(|_| copy.as_ref().map_or("expected".to_owned(), |(_, name)| format!("&{name}")));
        let (function, pointer) = match call.callee {
            Callee::Operation(operation) => {
                (function_name(operation, width), place.map(|place| place.pointer()))
            }
            Callee::Primitive(primitive) => {
                (builtin(primitive, width), place.map(|place| place.integer_pointer()))
            }
        };
        let is_weak = call.callee == Callee::Primitive(Primitive::AtomicCompareExchangeWeak);
        let weak = (call.orders.len() == 2).then(|| is_weak.to_string());
        let orders =
            call.orders.iter().map(|(order, _)| format!("__ATOMIC_{}", order.to_string().to_uppercase()));
        let arguments = [pointer, expected, value, weak].into_iter().flatten().chain(orders).join(", ");
        if call.callee.signature().returns == Returns::Nothing {
            self.line(format!("{function}({arguments});"));
            return Value::Const(0);
        }
        let wide = call.is_wide() && call.callee.signature().returns == Returns::Value;
        let result = self.temporary_of(wide, format!("{function}({arguments})"));
        if let Some((id, copy)) = copy {
            // A swap that succeeds leaves the local whole. A branch here would order later stores.
            let (local, bits) = (self.local(id), width.bits());
            let high = if bits >= 64 {
                String::new()
            } else {
                format!(" | ({local} >> {bits} << {bits} & (0 - {result}))")
            };
            self.line(format!("{local} = {copy}{high};"));
        }
        Value::Fixed(result)
    }

    /// A compare-and-swap that fails may store nothing, and then no CPU would object to it.
    fn refuse_read_only(&mut self, call: &Call, width: Width) {
        if let (Scope::Thread { test, layer, .. }, Some(place)) = (self.scope, &call.place)
            && test.shared[place.location.index()].read_only
            && layer.always_compares(call.callee, width)
        {
            self.check(0, Fault::ReadOnly);
        }
    }

    fn narrow_copy(&mut self, id: LocalId, width: Width) -> String {
        let (name, integer) = (self.fresh("expected"), integer_type(width));
        self.line(format!("{integer} {name} = ({integer}){};", self.local(id)));
        name
    }
}

fn builtin(primitive: Primitive, width: Width) -> String {
    use Primitive::*;
    match primitive {
        AtomicLoad | AtomicStore | AtomicExchange | AtomicCompareExchange => format!("__{primitive}_n"),
        AtomicCompareExchangeWeak => builtin(AtomicCompareExchange, width),
        AtomicFetchAdd | AtomicFetchSub | AtomicFetchAnd | AtomicFetchOr | AtomicFetchXor
        | AtomicThreadFence | AtomicSignalFence => format!("__{primitive}"),
        VolatileLoad => format!("LIT_PEEK_U{}", width.bits()),
        VolatileStore => format!("LIT_POKE_U{}", width.bits()),
        MemoryClobber => "LIT_CLOBBER".to_owned(),
    }
}
