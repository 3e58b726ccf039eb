//! The hooks of `<litmus.h>`, and those that programs written for GenMC and Dartagnan call.

use super::arguments::{arguments, int_argument};
use super::result::{done, nothing, unsupported};
use super::strings::text;
use crate::base::arch::Isa;
use crate::engines::cpu::action::{Crash, Step};
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::Width;

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "__litmus_assume" | "__VERIFIER_assume" => {
            |call| if int_argument(call, 0)? == 0 { Err(call.reject()) } else { done() }
        }
        "__litmus_choose" => |call| match Width::U32.cut(call.number(0)?) {
            0 => Err(call.reject()),
            count => call.choose(count).map(Value::from),
        },
        "__litmus_observe" => |call| {
            let [name, value] = arguments(call)?;
            let name = text(call, name)?;
            call.observe(&String::from_utf8_lossy(&name), value).and(done())
        },
        _ => return verifier(name.strip_prefix("__VERIFIER_")?),
    })
}

fn verifier(name: &str) -> Option<Model> {
    Some(match name {
        "assert" => |call| if int_argument(call, 0)? == 0 { fail(call, "__VERIFIER_assert") } else { done() },
        "error" => |call| fail(call, "__VERIFIER_error"),
        "tid" => |call| Ok(Value::from(call.thread())),
        "nondet_bool" | "nondet__Bool" => |call| call.choose(2).map(Value::from),
        "nondet_uchar" => |call| call.choose(256).map(Value::from),
        "nondet_char" => |call| {
            let signed = call.isa() == Isa::X86_64;
            Ok(Value::from(Width::U8.extend(call.choose(256)?, signed)))
        },
        "nondet_short" => |call| sample(call, Width::U16, true),
        "nondet_ushort" => |call| sample(call, Width::U16, false),
        "nondet_int" | "nondet_uint" | "nondet_unsigned" => |call| sample(call, Width::U32, true),
        "nondet_long" | "nondet_ulong" | "nondet_longlong" | "nondet_ulonglong" | "nondet_size_t" => {
            |call| sample(call, Width::U64, true)
        }
        // Hints for another tool's search.
        "loop_begin" | "loop_bound" | "spin_start" | "spin_end" => nothing,
        _ => return None,
    })
}

fn fail(call: &mut Call, what: &str) -> Step<Value> {
    Err(call.crash(Crash::Assertion(what.to_owned())))
}

/// There are too many values to try. A few may find a failure, and the last option keeps the rest from being `ok`.
fn sample(call: &mut Call, width: Width, signed: bool) -> Step<Value> {
    let lowest = 1 << (width.bits() - 1);
    let values = [0, 1, 2, u64::MAX, lowest - 1, lowest];
    match values.get(call.choose(values.len() as u64 + 1)? as usize) {
        Some(&value) => Ok(Value::from(width.extend(value, signed))),
        None => unsupported(call, "every value of a nondeterministic integer"),
    }
}
