//! Tests and backends as C.
//!
//! A backend becomes a [`Layer`]: a header with a function for each operation and width. A thread
//! becomes a block of statements, around which the caller builds a program through a [`Harness`].

mod body;
mod call;
mod declared;
mod expression;
mod layer;
mod portable;
#[cfg(test)]
mod tests;
mod text;

pub(crate) use layer::{Layer, Missing, function_name, operation_of, prototype};
pub(crate) use portable::portable_operations;
pub(crate) use text::{comment, string_literal};

use crate::program::{Fault, Half, Operation, Width};
use crate::read::lang::{Callee, FinalValue, Shared, SharedKind, Test};
use body::{Scope, Writer};

/// The file that `#line` directives name, so that an instruction can be traced to a line of its test.
pub(crate) const TEST_FILE: &str = "litmus-test";

/// How a thread's code meets the program around it.
pub(crate) trait Harness {
    /// An lvalue of the location's [`location_type`]. An array has an index, which is in range.
    fn place(&self, location: usize, index: Option<&str>) -> String;

    /// A statement that notes `fault` unless `holds`, a parenthesised 0 or 1, is 1. It must not branch,
    /// since that would order later stores. The thread carries on safely after a fault.
    fn check(&self, holds: &str, fault: Fault) -> String;

    /// A statement that keeps the final value of [`Test::observed`]`[observed]`.
    fn record(&self, observed: usize, value: &str) -> String;

    /// Whether to write `#line` directives.
    fn traces_lines(&self) -> bool {
        false
    }
}

/// One thread as a C block. It may have labels, so a C function can hold it only once.
pub(crate) fn thread_body(
    test: &Test,
    thread: usize,
    layer: &Layer,
    harness: &impl Harness,
) -> Result<String, Missing> {
    layer.supports(test)?;
    let body = &test.threads[thread].body;
    let mut writer = Writer::new(body, Scope::Thread { test, layer, harness });
    writer.run(None);
    for (index, watched) in test.observed.iter().enumerate() {
        if let FinalValue::Local { thread: owner, local, half } = watched.what
            && owner == thread
        {
            let name = writer.local(local);
            let value = if body.locals[local.index()].wide { half_of(half, &name) } else { name };
            writer.line(harness.record(index, &value));
        }
    }
    Ok(writer.finish())
}

/// Each call of a portable operation in the test, with its location's width, or else with `other`.
pub(crate) fn operations(test: &Test, other: Width) -> impl Iterator<Item = (Operation, Width)> {
    test.threads.iter().flat_map(|thread| thread.body.calls()).filter_map(move |(call, _)| {
        let Callee::Operation(operation) = call.callee else { return None };
        Some(match call.place.as_ref().map(|place| test.shared[place.location.index()].kind) {
            Some(SharedKind::Atomic(width)) => (operation, width),
            _ => (operation, other),
        })
    })
}

/// The C type of a location, or of each element if it is an array.
pub(crate) fn location_type(shared: &Shared) -> String {
    match shared.kind {
        SharedKind::Atomic(width) => atomic_type(width),
        SharedKind::Plain(width) => integer_type(width),
        SharedKind::Flag => FLAG_TYPE.to_owned(),
    }
}

const FLAG_TYPE: &str = "lit_flag";

fn atomic_type(width: Width) -> String {
    format!("lit_atomic_u{}", width.bits())
}

pub(crate) fn integer_type(width: Width) -> String {
    if width == Width::U128 { "__uint128_t".to_owned() } else { format!("uint{}_t", width.bits()) }
}

/// The type of a local or a temporary.
fn value_type(wide: bool) -> String {
    integer_type(if wide { Width::U128 } else { Width::U64 })
}

/// `whole` needs no parentheses, and neither does the result.
fn half_of(half: Half, whole: &str) -> String {
    match half {
        Half::Low => format!("(uint64_t){whole}"),
        Half::High => format!("(uint64_t)((__uint128_t){whole} >> 64)"),
    }
}

/// The inverse of [`half_of`].
pub(crate) fn pair_of(low: &str, high: &str) -> String {
    format!("((__uint128_t){high} << 64 | {low})")
}
