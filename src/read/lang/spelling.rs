//! Other ways to spell things, from C and from real headers. Those that can mean only one thing are
//! accepted, and the rest get a message with the spelling to use.

use super::Callee;
use super::callee::ORDERS;
use crate::program::{Operation, Order, Width};
use crate::read::input::nearest;

/// An operation or a primitive. C's `_explicit` and `_strong` endings change nothing.
pub(super) fn callee(name: &str) -> Option<Callee> {
    if !name.starts_with("atomic_") {
        return name.parse().map(Callee::Operation).or_else(|_| name.parse().map(Callee::Primitive)).ok();
    }
    let name = name.strip_suffix("_explicit").unwrap_or(name);
    let name = if name == "atomic_compare_exchange_strong" { "atomic_compare_exchange" } else { name };
    name.parse().map(Callee::Primitive).ok()
}

/// `acquire`, `memory_order_acquire` or `__ATOMIC_ACQUIRE`.
pub(super) fn order(word: &str) -> Option<Order> {
    Some(match word.strip_prefix("memory_order_").unwrap_or(word) {
        "relaxed" | "__ATOMIC_RELAXED" => Order::Relaxed,
        "acquire" | "__ATOMIC_ACQUIRE" => Order::Acquire,
        "release" | "__ATOMIC_RELEASE" => Order::Release,
        "acq_rel" | "__ATOMIC_ACQ_REL" => Order::AcqRel,
        "seq_cst" | "__ATOMIC_SEQ_CST" => Order::SeqCst,
        _ => return None,
    })
}

pub(super) fn order_help(word: &str) -> String {
    match word.strip_prefix("memory_order_").unwrap_or(word) {
        "consume" | "__ATOMIC_CONSUME" => "use `acquire`, as compilers do for consume".to_owned(),
        word => crate::read::input::suggestion(word, ORDERS.iter().map(Order::to_string)),
    }
}

/// `u32`, `uint32` or `uint32_t`.
pub(crate) fn parse_width(word: &str) -> Option<Width> {
    let bits = word.strip_prefix("uint").map(|rest| rest.strip_suffix("_t").unwrap_or(rest));
    match bits.or(word.strip_prefix('u'))? {
        "8" => Some(Width::U8),
        "16" => Some(Width::U16),
        "32" => Some(Width::U32),
        "64" => Some(Width::U64),
        "128" => Some(Width::U128),
        _ => None,
    }
}

/// A word that starts a declaration, in C or in a language near it.
pub(super) fn is_c_type(word: &str) -> bool {
    let sized = |prefix| {
        word.strip_prefix(prefix)
            .is_some_and(|bits| matches!(bits.trim_end_matches("_t"), "8" | "16" | "32" | "64" | "128"))
    };
    ["u", "i", "uint", "int"].into_iter().any(sized)
        || matches!(
            word,
            "int" | "unsigned" | "signed" | "long" | "short" | "char" | "bool" | "_Bool" | "void"
        )
        || matches!(
            word,
            "size_t"
                | "uintptr_t"
                | "const"
                | "volatile"
                | "static"
                | "register"
                | "auto"
                | "let"
                | "var"
                | "__int128"
                | "__uint128_t"
        )
}

/// A next step for a call of something unknown.
pub(super) fn callee_help<'a>(name: &str, functions: impl Iterator<Item = &'a str>) -> String {
    if let Some(callee) = foreign(name) {
        return format!("here that is spelt `{}`", callee.usage());
    }
    match nearest(
        name,
        functions.chain(Callee::all().map(|callee| -> &str { callee.name() })).chain(["assert"]),
    ) {
        Some(near) => format!("did you mean `{near}`?"),
        None => "define it under `functions`, or see `litmus list operations`".to_owned(),
    }
}

/// What a name from PostgreSQL, Linux, C or GCC is closest to.
pub(super) fn foreign(name: &str) -> Option<Callee> {
    let stem = ["_impl", "_u32", "_u64", "_explicit", "_n"]
        .iter()
        .fold(name, |stem, ending| stem.trim_end_matches(ending));
    let stem = ["pg_atomic_", "pg_", "__"].iter().fold(stem, |stem, start| stem.trim_start_matches(start));
    let operation = match stem {
        "READ_ONCE" | "atomic_read" | "load" => Operation::Read,
        "WRITE_ONCE" | "atomic_set" | "atomic_write" | "store" => Operation::Write,
        "smp_load_acquire" | "load_acquire" => Operation::ReadAcquire,
        "smp_store_release" | "store_release" => Operation::WriteRelease,
        "xchg" | "swap" => Operation::Exchange,
        "cmpxchg" | "cas" | "compare_and_swap" | "sync_bool_compare_and_swap" => Operation::CompareExchange,
        "sync_fetch_and_add" => Operation::FetchAdd,
        "smp_mb" | "mb" | "fence" | "mfence" | "sync_synchronize" => Operation::MemoryBarrier,
        "smp_rmb" | "rmb" => Operation::ReadBarrier,
        "smp_wmb" | "wmb" => Operation::WriteBarrier,
        "barrier" => Operation::CompilerBarrier,
        "cpu_relax" | "pause" => Operation::SpinDelay,
        "atomic_init" => Operation::Init,
        "atomic_flag_test_and_set" => Operation::TestSetFlag,
        "atomic_flag_clear" => Operation::ClearFlag,
        _ => return callee(stem),
    };
    Some(Callee::Operation(operation))
}
