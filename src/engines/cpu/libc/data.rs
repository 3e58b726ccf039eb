//! Where the library keeps its own state, and plain accesses to memory.

use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::Call;
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

/// The most keys, held locks, and handlers of each kind.
pub(super) const MOST_ENTRIES: u64 = 512;

/// A count, and then entries of up to two words.
const TABLE: u64 = 16 + 16 * MOST_ENTRIES;

/// Offsets in [`Call::thread_data`].
pub(super) mod thread_data {
    use super::TABLE;

    pub const ERRNO: u64 = 0;
    pub const CLOCK: u64 = 8;
    pub const RANDOM: u64 = 16;
    pub const NEXT_TOKEN: u64 = 24;
    pub const HELD: u64 = 64;
    pub const KEY_VALUES: u64 = HELD + TABLE;
    pub const HANDLERS: u64 = KEY_VALUES + TABLE;
    pub const LOCALE: u64 = HANDLERS + TABLE;
}

/// Offsets in [`Call::process_data`].
pub(super) mod process_data {
    use super::TABLE;

    /// A bit for each child process that has not been waited for.
    pub const CHILDREN: u64 = 0;
    /// The number of this process, and the id of its parent.
    pub const NUMBER: u64 = 8;
    pub const PARENT: u64 = 16;
    /// The number and one of the thread that has called `exit`.
    pub const EXITING: u64 = 24;
    /// A word for each thread: whether it has been joined or detached.
    pub const CLAIMED: u64 = 64;
    /// Three `FILE`s, of 256 bytes each.
    pub const STREAMS: u64 = 1024;
    pub const KEYS: u64 = 2048;
    pub const HANDLERS: u64 = KEYS + TABLE;
}

/// Offsets in [`Call::system_data`].
pub(super) mod system_data {
    /// A bit for each child process that has ended.
    pub const ENDED: u64 = 0;
    pub const CAPABILITIES: u64 = 8;
}

/// Loads a value to decide on.
pub(super) fn read(call: &mut Call, address: Value, width: Width, order: Order) -> Step<u64> {
    let value = call.load(address, width, order)?;
    Ok(call.known(value))
}

pub(super) fn get(call: &mut Call, address: Value, width: Width) -> Step<u64> {
    read(call, address, width, Order::Plain)
}

pub(super) fn put(call: &mut Call, address: Value, number: u64, width: Width) -> Step<()> {
    call.store(address, Value::from(number), width, Order::Plain)
}

/// Stores a result through a pointer that may be null.
pub(super) fn give(call: &mut Call, pointer: Value, value: Value, width: Width) -> Step<()> {
    match call.known(pointer) {
        0 => Ok(()),
        _ => call.store(pointer, value, width, Order::Plain),
    }
}

/// An update that always has one order. Gives the old value, to decide on.
pub(super) fn change(
    call: &mut Call,
    address: Value,
    width: Width,
    order: Order,
    new: impl Fn(u64) -> Option<u64>,
) -> Step<u64> {
    let old = call.update(address, width, order, Order::Relaxed, new)?;
    Ok(call.known(old))
}

/// The address of a variable of the executable.
pub(super) fn variable(call: &Call, name: &str) -> Option<Value> {
    Some(Value::from(call.executable()?.symbol(name)?.start))
}
