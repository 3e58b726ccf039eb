//! Which operations `fix` can choose orders for, how it spells them, and how it is told to keep one.

use std::str::FromStr;

use itertools::Itertools;
use strum::VariantArray;

use super::form::{Form, Kind};
use crate::program::{Operation, Order};
use crate::read::backend::Backend;
use crate::read::input::suggestion;
use crate::read::lang::Callee;

/// An operation that the search leaves as the backend has it, or as one access with this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Keep {
    pub(super) operation: Operation,
    pub(super) order: Option<Order>,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum KeepError {
    #[error("there is no such operation: {0}")]
    Operation(String),
    #[error("`{0}` takes no order here: name it alone to keep it as it is")]
    NoOrder(Operation),
    #[error("the order of `{0}` is one of {1}")]
    Order(Operation, String),
}

impl Keep {
    pub(crate) fn has_order(&self) -> bool {
        self.order.is_some()
    }
}

impl FromStr for Keep {
    type Err = KeepError;

    fn from_str(text: &str) -> Result<Keep, KeepError> {
        let (name, order) =
            text.split_once('=').map_or((text, None), |(name, order)| (name, Some(order.trim())));
        let names = Operation::VARIANTS.iter().map(<&str>::from);
        let operation = name.trim().parse().map_err(|_| KeepError::Operation(suggestion(name, names)))?;
        let Some(order) = order else { return Ok(Keep { operation, order: None }) };
        let kind = kind(operation).ok_or(KeepError::NoOrder(operation))?;
        let legal = kind.orders().into_iter().map(|orders| orders.0).dedup().collect_vec();
        let order = legal.iter().find(|legal| legal.to_string() == order);
        Ok(Keep {
            operation,
            order: Some(*order.ok_or_else(|| KeepError::Order(operation, legal.iter().join(", ")))?),
        })
    }
}

/// The primitive that the operation is made of, if its orders are the search's to choose.
pub(super) fn kind(operation: Operation) -> Option<Kind> {
    use Operation::*;
    Some(match operation.full() {
        Read | ReadAcquire | ReadMembarrier | UnlockedTestFlag => Kind::Load,
        Write | UnlockedWrite | WriteRelease | WriteMembarrier | ClearFlag => Kind::Store,
        CompareExchange | CompareExchangeWeak => Kind::Cas,
        ReadBarrier | WriteBarrier | MemoryBarrier => Kind::Fence,
        Init | InitFlag | MonotonicAdvance | CompilerBarrier | SpinDelay => return None,
        _ => Kind::Rmw,
    })
}

/// The operation's entry under `ops`.
pub(super) fn definition(operation: Operation, form: &Form, base: &Backend) -> String {
    use Operation::*;
    let (free, orders) = (base.flag.free, form.kind.spell(form.orders));
    let fence = |order| (order != Order::Relaxed).then(|| format!("atomic_thread_fence({order});"));
    let access = match operation.full() {
        ReadBarrier | WriteBarrier | MemoryBarrier => "compiler_barrier()".to_owned(),
        Read | ReadAcquire | ReadMembarrier => format!("atomic_load(x, {orders})"),
        UnlockedTestFlag => format!("atomic_load(f, {orders}) == {free}"),
        TestSetFlag => format!("atomic_exchange(f, {}, {orders}) == {free}", u64::from(free == 0)),
        ClearFlag => format!("atomic_store(f, {free}, {orders})"),
        CompareExchange => format!("atomic_compare_exchange(x, expected, new, {orders})"),
        CompareExchangeWeak => format!("atomic_compare_exchange_weak(x, expected, new, {orders})"),
        TestAndSetBit => format!("atomic_fetch_or(x, 1 << v, {orders}) >> v & 1"),
        TestAndClearBit => format!("atomic_fetch_and(x, ~(1 << v), {orders}) >> v & 1"),
        AddFetch => format!("atomic_fetch_add(x, v, {orders}) + v"),
        SubFetch => format!("atomic_fetch_sub(x, v, {orders}) - v"),
        _ if form.kind == Kind::Store => format!("atomic_store(x, v, {orders})"),
        update => format!("atomic_{update}(x, v, {orders})"),
    };
    let rest = match (form.kind, fence(form.after)) {
        (Kind::Fence, _) => [Some(format!("{access};")), fence(form.orders.0), None],
        (Kind::Store, after) => [Some(format!("{access};")), after, None],
        (_, None) => [Some(format!("return {access};")), None, None],
        (_, after) => [Some(format!("result = {access};")), after, Some("return result;".to_owned())],
    };
    let (header, lines) = (
        Callee::Operation(operation).usage(),
        [fence(form.before)].into_iter().chain(rest).flatten().collect_vec(),
    );
    match &lines[..] {
        [line] => format!("  {header}: {}\n", line.trim_end_matches(';')),
        _ => format!("  {header}: |\n{}", lines.iter().map(|line| format!("    {line}\n")).join("")),
    }
}
