//! An operation as one access between two fences, and when one such form is as strong as another.

use crate::program::Order;
use crate::read::lang::{Callee, Definition, Primitive};

/// What an order belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Load,
    Store,
    Rmw,
    Cas,
    Fence,
}

/// The orders of an access, and those of a compare-and-swap on failure. Others have a relaxed one.
pub(super) type Orders = (Order, Order);

pub(super) const RELAXED: Orders = (Order::Relaxed, Order::Relaxed);

pub(super) fn implies(strong: Order, weak: Order) -> bool {
    (strong.acquires() || !weak.acquires())
        && (strong.releases() || !weak.releases())
        && (strong == Order::SeqCst || weak != Order::SeqCst)
}

pub(super) fn both_imply(strong: Orders, weak: Orders) -> bool {
    implies(strong.0, weak.0) && implies(strong.1, weak.1)
}

impl Kind {
    /// None for what only the compiler sees.
    pub(super) fn of(primitive: Primitive) -> Option<Kind> {
        Some(match primitive {
            Primitive::AtomicLoad | Primitive::VolatileLoad => Kind::Load,
            Primitive::AtomicStore | Primitive::VolatileStore => Kind::Store,
            Primitive::AtomicCompareExchange | Primitive::AtomicCompareExchangeWeak => Kind::Cas,
            Primitive::AtomicThreadFence => Kind::Fence,
            Primitive::AtomicSignalFence | Primitive::MemoryClobber => return None,
            _ => Kind::Rmw,
        })
    }

    /// Those that C11 allows, each after all that are weaker. A relaxed fence is none.
    pub(super) fn orders(self) -> Vec<Orders> {
        let primitive = match self {
            Kind::Load => Primitive::AtomicLoad,
            Kind::Store => Primitive::AtomicStore,
            Kind::Rmw => Primitive::AtomicExchange,
            Kind::Cas => Primitive::AtomicCompareExchange,
            Kind::Fence => Primitive::AtomicThreadFence,
        };
        let legal = primitive.signature().orders;
        let on_failure = legal.get(1).copied().unwrap_or(&[Order::Relaxed]);
        let pairs = itertools::iproduct!(legal[0].iter().copied(), on_failure.iter().copied());
        pairs.filter(|&(success, failure)| implies(success, failure)).collect()
    }

    pub(super) fn spell(self, (order, failure): Orders) -> String {
        if self == Kind::Cas { format!("{order}, {failure}") } else { order.to_string() }
    }
}

/// A barrier is a form whose access is a fence.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Form {
    pub before: Order,
    pub kind: Kind,
    pub orders: Orders,
    pub after: Order,
}

impl Form {
    pub(super) fn bare(kind: Kind, orders: Orders) -> Form {
        Form { before: Order::Relaxed, kind, orders, after: Order::Relaxed }
    }

    /// None unless the definition has that shape.
    pub(super) fn of(definition: &Definition) -> Option<Form> {
        let mut parts = Vec::new();
        for (call, _) in definition.body.calls() {
            match call.callee {
                Callee::Primitive(primitive) => {
                    let order =
                        |index: usize| call.orders.get(index).map_or(Order::Relaxed, |(order, _)| *order);
                    parts.extend(Kind::of(primitive).map(|kind| (kind, (order(0), order(1)))));
                }
                Callee::Operation(crate::program::Operation::CompilerBarrier) => {}
                Callee::Operation(_) => return None,
            }
        }
        let fences = |parts: &[(Kind, Orders)]| {
            parts.iter().try_fold(Order::Relaxed, |all, (kind, orders)| {
                (*kind == Kind::Fence).then(|| Order::join(all, orders.0))
            })
        };
        let Some(access) = parts.iter().position(|(kind, _)| *kind != Kind::Fence) else {
            let is_barrier = crate::read::lang::Signature::of(definition.operation).subject
                == crate::read::lang::Subject::None;
            return fences(&parts)
                .filter(|_| is_barrier)
                .map(|order| Form::bare(Kind::Fence, (order, Order::Relaxed)));
        };
        let (kind, orders) = parts[access];
        Some(Form { before: fences(&parts[..access])?, kind, orders, after: fences(&parts[access + 1..])? })
    }

    /// Whether it orders all that `other` does. Fences around an access lend it their orders.
    pub(super) fn implies(&self, other: &Form) -> bool {
        let lent = match (self.before, self.after) {
            (Order::SeqCst, Order::SeqCst) => Order::SeqCst,
            (before, after) => Order::from_halves(after.acquires(), before.releases()),
        };
        implies(self.before, other.before)
            && implies(self.after, other.after)
            && both_imply((self.orders.0.join(lent), self.orders.1.join(lent)), other.orders)
    }

    /// In a few words: `seq_cst fence; relaxed; acquire fence`.
    pub(super) fn describe(&self) -> String {
        let fence = |order| (order != Order::Relaxed).then(|| format!("{order} fence"));
        let middle = match self.kind {
            Kind::Fence => return fence(self.orders.0).unwrap_or("no fence".to_owned()),
            Kind::Load => format!("{} load", self.orders.0),
            Kind::Store => format!("{} store", self.orders.0),
            Kind::Cas if self.orders.0 != self.orders.1 => {
                format!("{} operation ({} on failure)", self.orders.0, self.orders.1)
            }
            Kind::Rmw | Kind::Cas => format!("{} operation", self.orders.0),
        };
        [fence(self.before), Some(middle), fence(self.after)]
            .into_iter()
            .flatten()
            .collect::<Vec<_>>()
            .join("; ")
    }
}
