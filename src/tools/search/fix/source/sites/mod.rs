//! The places in C where an order can change, or a barrier can go.

mod barriers;
mod edit;
mod orders;
mod spelling;

use std::ops::RangeInclusive;

pub(super) use barriers::barriers;
pub(super) use edit::{Edit, Layout, apply};
pub(super) use orders::orders;
pub(super) use spelling::Dialect;

use super::syntax::Scope;
use crate::program::Order;
use crate::tools::search::fix::form::Kind;
use edit::Form;

/// Each comes after all that are weaker. A relaxed barrier is none.
pub(super) const ORDERS: [Order; 5] =
    [Order::Relaxed, Order::Acquire, Order::Release, Order::AcqRel, Order::SeqCst];

/// A function, a macro or the rest of a file, among those of all files.
pub(super) struct Unit {
    pub file: usize,
    pub scope: Scope,
}

/// Lines of a [`Unit`], whose accesses a site may order.
pub(super) type Anchor = (usize, RangeInclusive<u32>);

pub(super) struct Site {
    pub unit: usize,
    pub line: u32,
    pub kind: Kind,
    pub current: Order,
    /// Those of [`ORDERS`] that C allows here.
    pub legal: Vec<Order>,
    pub anchors: Vec<Anchor>,
    /// What has the order, or where the barrier goes, in words.
    pub label: String,
    /// Of changes that cost the same, the one with less of this reads or runs better.
    pub awkwardness: u32,
    form: Form,
}

impl Site {
    /// Whether it is where a barrier can go, and no order that is there already.
    pub(super) fn is_gap(&self) -> bool {
        !matches!(self.form, Form::Literal { .. } | Form::Implicit { .. })
    }

    /// In words, what the change to `order` is.
    pub(super) fn change(&self, order: Order) -> String {
        let Site { label, current, .. } = self;
        match (self.is_gap(), self.kind, order) {
            (true, ..) => {
                let article = if order.acquires() && order != Order::SeqCst { "an" } else { "a" };
                format!("add {article} {order} fence {label}")
            }
            (false, Kind::Fence, Order::Relaxed) => format!("do without {label} (it is {current})"),
            _ => format!("make {label} {order} (it is {current})"),
        }
    }
}
