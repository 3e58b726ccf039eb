//! Initialisation that happens once.

use super::arguments::arguments;
use super::result::done;
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model, Then};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

const FRESH: u64 = 0;
const RUNNING: u64 = 1;
const FINISHED: u64 = 2;

pub(super) fn model(name: &str) -> Option<Model> {
    matches!(name, "pthread_once" | "call_once").then_some(|call| {
        let [state, function] = arguments(call)?;
        if begin(call, state, Width::U32)? {
            call.invoke(function, &[])?;
            finish(call, state, Width::U32)?;
        }
        done()
    })
}

/// Whether it falls to this thread. If not, it has been done.
pub(super) fn begin(call: &mut Call, state: Value, width: Width) -> Step<bool> {
    let old = call.wait(state, width, Order::Acquire, |state| match state {
        FRESH => Then::Write(RUNNING),
        RUNNING => Then::Block,
        _ => Then::Pass,
    })?;
    Ok(old == FRESH)
}

pub(super) fn finish(call: &mut Call, state: Value, width: Width) -> Step<()> {
    call.store(state, Value::from(FINISHED), width, Order::Release)
}
