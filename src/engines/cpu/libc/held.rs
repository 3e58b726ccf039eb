//! The locks that this thread holds. The list is its own, so an unlock needs no shared read to know that it may.

use strum::FromRepr;

use super::data::{MOST_ENTRIES, get, put, thread_data};
use super::result::unsupported;
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::Call;
use crate::engines::cpu::value::Value;
use crate::program::Width;

#[derive(Clone, Copy, PartialEq, Eq, FromRepr)]
pub(super) enum Hold {
    Exclusive,
    /// A recursive mutex, taken again.
    Nested,
    Shared,
}

/// The list ends at its first zero. An entry is an address, with a [`Hold`] in two bits below it.
fn slot(call: &Call, index: usize) -> Value {
    call.thread_data().plus(thread_data::HELD + 8 * index as u64)
}

fn entries(call: &mut Call) -> Step<Vec<u64>> {
    let mut entries = Vec::new();
    loop {
        match get(call, slot(call, entries.len()), Width::U64)? {
            0 => return Ok(entries),
            entry => entries.push(entry),
        }
    }
}

pub(super) fn holds(call: &mut Call, lock: Value) -> Step<bool> {
    let address = call.known(lock);
    Ok(entries(call)?.iter().any(|entry| entry >> 2 == address))
}

pub(super) fn add(call: &mut Call, lock: Value, hold: Hold) -> Step<()> {
    let count = entries(call)?.len();
    if count as u64 == MOST_ENTRIES {
        return unsupported(call, format!("holding more than {MOST_ENTRIES} locks at once"));
    }
    let entry = call.known(lock) << 2 | hold as u64;
    put(call, slot(call, count), entry, Width::U64)
}

/// Takes the latest hold of `lock` off the list.
pub(super) fn remove(call: &mut Call, lock: Value) -> Step<Option<Hold>> {
    let address = call.known(lock);
    let entries = entries(call)?;
    let Some(found) = entries.iter().rposition(|entry| entry >> 2 == address) else { return Ok(None) };
    for index in found..entries.len() {
        put(call, slot(call, index), entries.get(index + 1).copied().unwrap_or(0), Width::U64)?;
    }
    Ok(Hold::from_repr(entries[found] as usize & 3))
}
