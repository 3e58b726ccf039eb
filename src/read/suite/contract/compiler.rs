//! The shapes that hold the compiler to an operation's ordering.
//!
//! Each offers an optimisation that is legal unless the operation is in the way. Code that is free of data
//! races has a second barrier where that would matter, so most of these race on purpose.

use itertools::Itertools;

use super::call::{Call, Mode};
use super::{Draft, PLACES, Widths};
use crate::program::Operation;
use crate::read::lang::Signature;

fn each(code: impl Fn(&str) -> String) -> String {
    PLACES.into_iter().map(code).join("\nmemory_clobber();\n")
}

/// The first store is dead but for the call. The second is slow, so a scheduler would like it later.
pub(super) fn keeps_stores(call: Call, widths: Widths) -> Draft {
    let about =
        format!("{call} holds back the compiler: a plain store before it is neither dropped nor sunk.");
    // The store that kills it might move above a bare store and take its place, unless it waits for a load.
    // But after an update in assembly, that load would keep gcc from dropping anything.
    let next = if call.loads() { "2" } else { "volatile_load(next)" };
    let writer = |place: &str| {
        // A loop that retries would keep the compiler from it.
        let compares = Signature::of(call.operation).expected;
        let once = if compares { call.look(place, call.initial(), "swapped") } else { call.act(place) };
        format!("{place}_data = 1;\n{place}_slow = seed * seed * seed;\n{once}\n{place}_data = {next};")
    };
    let reader = |place: &str| {
        format!(
            "if (volatile_load({place}) == {}) {{\n  atomic_thread_fence(seq_cst);\n  \
             assert({place}_data != 0);\n  assert({place}_slow == 27);\n}}",
            call.written()
        )
    };
    Draft::new(about, widths, |_| call.initial())
        .each_has("data: plain u32")
        .each_has("slow: plain u32")
        .has("seed: plain u32 = 3")
        .has("next: atomic u32 = 2")
        .thread("writer", each(writer))
        .thread("reader", each(reader))
        .observe("narrow, wide")
}

/// One load could reuse an earlier one. The other starts a slow sum, so a scheduler would like it earlier.
pub(super) fn keeps_loads(call: Call, widths: Widths) -> Draft {
    let about =
        format!("{call} holds back the compiler: a plain load after it is neither reused nor hoisted.");
    let (foreign, sign) = (call.foreign(), call.sign(call.foreign()));
    let writer = |place: &str| {
        format!(
            "{place}_data = 1;\n{place}_slow = 3;\natomic_thread_fence(seq_cst);\nvolatile_store({place}, {foreign});"
        )
    };
    let reader = |place: &str| {
        // An exchange's short cut is a branch, and gcc reuses a load there only if the use is in it too.
        let again = match (call.operation.full(), call.mode) {
            (Operation::Exchange, Mode::Idle) => {
                format!("again = 1;\nif (seen == {sign}) {{ assert({place}_data == 1); }}")
            }
            _ => format!("again = {place}_data;"),
        };
        format!(
            "{place}_first = {place}_data;\n{}\n{again}\nslow = {place}_slow;\n\
             assert((seen != {sign}) | (again * slow * slow * slow == 27));",
            call.look(place, foreign, "seen")
        )
    };
    Draft::new(about, widths, |_| call.initial())
        .each_has("data: plain u32")
        .each_has("slow: plain u32")
        .thread("writer", each(writer))
        .thread("reader", each(reader))
        .observe("reader.narrow_first, reader.wide_first")
}

pub(super) fn is_not_dropped(call: Call, widths: Widths) -> Draft {
    let operation = call.operation;
    let about = format!("{call} stores every time, even if the thread stores there again after a wait.");
    let writer = |place: &str| {
        format!(
            "{operation}({place}, 1);\nwhile (!volatile_load({place}_seen)) {{}}\nvolatile_store({place}, 2);"
        )
    };
    let reader =
        |place: &str| format!("while (!volatile_load({place})) {{}}\nvolatile_store({place}_seen, 1);");
    Draft::new(about, widths, |_| 0)
        .each_has("seen: atomic u32")
        .thread("writer", each(writer))
        .thread("reader", each(reader))
        .observe("narrow, wide")
}

pub(super) fn spins(call: Call, widths: Widths) -> Draft {
    let operation = call.operation;
    let about =
        format!("{call} loads afresh every time, so a loop that waits on it ends once the value is written.");
    Draft::new(about, widths, |_| 0)
        .mirrored(|own, other| format!("volatile_store({own}, 1);\nwhile (!{operation}({other})) {{}}"))
        .observe("narrow, wide")
}
