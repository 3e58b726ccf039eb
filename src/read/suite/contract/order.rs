//! The shapes that hold the processor to an operation's ordering.
//!
//! The accesses around the operation are volatile or plain. A relaxed atomic one will not do, since gcc 12
//! makes a store an `amoswap` on RISC-V, which a fence orders as a load too.

use super::call::Call;
use super::{Draft, Widths};

pub(super) const FENCE: &str = "atomic_thread_fence(seq_cst);";

fn draft(call: Call, widths: Widths, promise: &str) -> Draft {
    Draft::new(format!("{call} {promise}"), widths, |_| call.initial())
}

fn both_saw(value: u64) -> String {
    format!("a.seen == {value} && b.seen == {value}")
}

pub(super) fn before(call: Call, widths: Widths) -> Draft {
    let (initial, foreign) = (call.initial(), call.foreign());
    if !call.loads() {
        let promise = "is a full barrier, so it waits for an earlier store: when two threads write two words \
                       in opposite orders, the first writes cannot both last.";
        return draft(call, widths, promise)
            .mirrored(|own, other| format!("volatile_store({own}, {foreign});\n{}", call.act(other)))
            .forbid(format!("narrow == {foreign} && wide == {foreign}"));
    }
    let promise = "is a full barrier, so it waits for an earlier store: of two threads that each write a word \
                   and then use it on the other's, one finds the write.";
    draft(call, widths, promise)
        .mirrored(|own, other| {
            format!("volatile_store({own}, {foreign});\n{}", call.look(other, initial, "seen"))
        })
        .forbid(both_saw(call.sign(initial)))
}

pub(super) fn before_load(call: Call, widths: Widths) -> Draft {
    let (initial, foreign) = (call.initial(), call.foreign());
    let sign = call.sign(initial);
    let promise = "is a full barrier, so it waits for an earlier load: once a flag is seen, it finds what was \
                   written before the flag.";
    draft(call, widths, promise)
        .each_has("ready: atomic u32")
        .mirrored(|own, other| {
            format!(
                "volatile_store({own}, {foreign});\n{FENCE}\nvolatile_store({own}_ready, 1);\n\
                 ready = volatile_load({other}_ready);\n{}",
                call.look(other, initial, "seen")
            )
        })
        .forbid(format!("(a.ready && a.seen == {sign}) || (b.ready && b.seen == {sign})"))
}

pub(super) fn after(call: Call, widths: Widths) -> Draft {
    let (initial, foreign) = (call.initial(), call.foreign());
    if call.only_loads() {
        let promise = "is a full barrier, so a write that it saw is visible to everyone before its thread \
                       goes on. An acquire load does not promise that in C11.";
        return draft(call, widths, promise)
            .thread("writer", format!("volatile_store(narrow, {foreign});"))
            .thread("reader", call.look("narrow", foreign, "seen") + "\nlater = volatile_load(wide);")
            .thread("other", format!("volatile_store(wide, 1);\n{FENCE}\nlater = volatile_load(narrow);"))
            .forbid(format!("reader.seen == {foreign} && reader.later == 0 && other.later == 0"));
    }
    let promise = "is a full barrier, so a later load waits for its store: of two threads that each change a \
                   word and then load the other's, one sees the change.";
    draft(call, widths, promise)
        .mirrored(|own, other| format!("{}\nseen = volatile_load({other});", call.act(own)))
        .forbid(both_saw(initial))
}

pub(super) fn after_store(call: Call, widths: Widths) -> Draft {
    let initial = call.initial();
    let promise = "is a full barrier, so a later store waits for its store: a thread that sees the later one \
                   sees the change too.";
    draft(call, widths, promise)
        .each_has("done: atomic u32")
        .mirrored(|own, other| {
            format!(
                "done = volatile_load({other}_done);\n{FENCE}\nseen = volatile_load({other});\n\
                 {}\nvolatile_store({own}_done, 1);",
                call.act(own)
            )
        })
        .forbid(format!("(a.done && a.seen == {initial}) || (b.done && b.seen == {initial})"))
}

pub(super) fn across(call: Call, widths: Widths) -> Draft {
    let promise = "is a full barrier, so it can stand in for `memory_barrier` between a store and a load of \
                   other locations.";
    draft(call, widths, promise)
        .each_has("flag: atomic u32")
        .mirrored(|own, other| {
            format!("volatile_store({own}_flag, 1);\n{}\nseen = volatile_load({other}_flag);", call.act(own))
        })
        .forbid(both_saw(0))
}

/// Each thread publishes its data, and then takes the other's if `condition` holds after `receive`.
fn exchange_of_data(
    draft: Draft,
    publish: impl Fn(&str) -> String,
    receive: impl Fn(&str, &str) -> String,
    condition: &str,
) -> Draft {
    draft
        .each_has("data: plain u32")
        .each_has("reply: plain u32")
        .mirrored(|own, other| {
            format!(
                "early = {own}_reply;\n{own}_data = 42;\n{}\n{}\n\
                 if ({condition}) {{\n  assert({other}_data == 42);\n  {other}_reply = 1;\n}}",
                publish(own),
                receive(own, other)
            )
        })
        .forbid("a.early == 1 || b.early == 1")
}

pub(super) fn as_fence(call: Call, widths: Widths) -> Draft {
    let promise = "is a full barrier, so it can stand in for the barriers on both sides of a flag that guards plain data.";
    exchange_of_data(
        draft(call, widths, promise).each_has("flag: atomic u32"),
        |own| format!("{}\nvolatile_store({own}_flag, 1);", call.act(own)),
        |own, other| format!("seen = volatile_load({other}_flag);\n{}", call.act(own)),
        "seen",
    )
}

pub(super) fn handover(call: Call, widths: Widths) -> Draft {
    let promise = "both releases and acquires: the plain reads and writes before one call are complete for the \
                   thread whose call comes next.";
    exchange_of_data(
        draft(call, widths, promise),
        |own| call.act(own),
        |_, other| call.look(other, call.written(), "seen"),
        &format!("seen == {}", call.sign(call.written())),
    )
}

pub(super) fn releases(call: Call, widths: Widths) -> Draft {
    let promise =
        "releases: the plain reads and writes before it are complete for a thread that sees its value.";
    exchange_of_data(
        draft(call, widths, promise),
        |own| call.act(own),
        |_, other| format!("seen = volatile_load({other});\n{FENCE}"),
        &format!("seen == {}", call.written()),
    )
}

/// No load can tell that such a call has been made, but an update that comes after it can.
pub(super) fn releases_idly(call: Call, widths: Widths) -> Draft {
    let (initial, foreign) = (call.initial(), call.foreign());
    let sign = call.sign(initial);
    let promise = "still releases: a store before it is complete for the next update of the same word.";
    draft(call, widths, promise)
        .each_has("data: atomic u32")
        .mirrored(|own, other| {
            format!(
                "atomic_exchange({other}, {foreign}, relaxed);\n{FENCE}\nvalue = volatile_load({other}_data);\n\
                 volatile_store({own}_data, 1);\n{}",
                call.look(own, initial, "seen")
            )
        })
        .forbid(format!("(a.seen == {sign} && b.value == 0) || (b.seen == {sign} && a.value == 0)"))
}

/// The store after the call is in no branch, which would order it.
pub(super) fn acquires(call: Call, widths: Widths) -> Draft {
    let foreign = call.foreign();
    let sign = call.sign(foreign);
    let promise = "acquires: it sees the plain data that was published with the value it found, and a later \
                   store waits for it with no dependency.";
    draft(call, widths, promise)
        .each_has("data: plain u32")
        .each_has("reply: atomic u32")
        .mirrored(|own, other| {
            format!(
                "early = volatile_load({own}_reply);\n{own}_data = 42;\n{FENCE}\n\
                 volatile_store({own}, {foreign});\n{}\nvolatile_store({other}_reply, 1);\n\
                 if (seen == {sign}) {{ assert({other}_data == 42); }}",
                call.look(other, foreign, "seen")
            )
        })
        .forbid(format!("(a.early && b.seen == {sign}) || (b.early && a.seen == {sign})"))
}
