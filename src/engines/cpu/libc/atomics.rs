//! C's atomic operations, as the thread sanitizer's hooks and libatomic's functions name them.

use super::arguments::arguments;
use super::result::{done, int, nothing, unsupported};
use crate::base::arch::Isa;
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::{Call, Model};
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

pub(super) fn model(name: &str) -> Option<Model> {
    Some(match name {
        "__tsan_atomic_thread_fence" | "atomic_thread_fence" => |call| match order(call, 0)? {
            Order::Relaxed => done(),
            order => call.fence(order).and(done()),
        },
        "__tsan_atomic_signal_fence" | "atomic_signal_fence" | "__atomic_feraiseexcept" => nothing,
        "__atomic_is_lock_free" => {
            |call| Ok(call.argument(0)?.map(|bytes| matches!(bytes, 1 | 2 | 4 | 8).into()))
        }
        "__atomic_load" => generic_load,
        "__atomic_store" => generic_store,
        "__atomic_exchange" => generic_exchange,
        "__atomic_compare_exchange" => generic_compare_exchange,
        _ => {
            let (bytes, operation) = match name.strip_prefix("__tsan_atomic") {
                Some(rest) => rest
                    .split_once('_')
                    .and_then(|(bits, rest)| Some((bits.parse::<u8>().ok()? / 8, rest)))?,
                None => {
                    let (operation, bytes) = name.strip_prefix("__atomic_")?.rsplit_once('_')?;
                    (bytes.parse().ok()?, operation)
                }
            };
            return match bytes {
                1 => sized::<1>(operation),
                2 => sized::<2>(operation),
                4 => sized::<4>(operation),
                8 => sized::<8>(operation),
                16 => sized::<16>(operation),
                _ => None,
            };
        }
    })
}

fn sized<const BYTES: u64>(operation: &str) -> Option<Model> {
    Some(match operation {
        "load" => |call| {
            let (object, order) = (Object::first(call, BYTES)?, order(call, 1)?);
            object.load(call, order).map(|bits| object.give(call, bits))
        },
        "store" => |call| {
            let object = Object::first(call, BYTES)?;
            let (bits, next) = object.operand(call, 1)?;
            order(call, next).and_then(|order| object.store(call, bits, order)).and(done())
        },
        "exchange" => |call| fetch(call, BYTES, |_, new| new),
        "fetch_add" => |call| fetch(call, BYTES, u128::wrapping_add),
        "fetch_sub" => |call| fetch(call, BYTES, u128::wrapping_sub),
        "fetch_and" => |call| fetch(call, BYTES, |old, mask| old & mask),
        "fetch_or" => |call| fetch(call, BYTES, |old, mask| old | mask),
        "fetch_xor" => |call| fetch(call, BYTES, |old, mask| old ^ mask),
        "fetch_nand" => |call| fetch(call, BYTES, |old, mask| !(old & mask)),
        "compare_exchange" | "compare_exchange_strong" => |call| compare_exchange(call, BYTES, false),
        "compare_exchange_weak" => |call| compare_exchange(call, BYTES, true),
        "compare_exchange_val" => |call| {
            let object = Object::first(call, BYTES)?;
            let (expected, next) = object.operand(call, 1)?;
            let (desired, next) = object.operand(call, next)?;
            object.swap_if(call, expected, desired, next, false).map(|(old, _)| object.give(call, old))
        },
        _ => return None,
    })
}

/// The order that is argument `index`. gcc puts flags above it, and consume is acquire.
fn order(call: &mut Call, index: usize) -> Step<Order> {
    Ok(match call.number(index)? & 0x7fff {
        0 => Order::Relaxed,
        1 | 2 => Order::Acquire,
        3 => Order::Release,
        4 => Order::AcqRel,
        _ => Order::SeqCst,
    })
}

/// What an order means for a read alone.
fn reading(order: Order) -> Order {
    match order {
        Order::Release => Order::Relaxed,
        Order::AcqRel => Order::Acquire,
        order => order,
    }
}

fn writing(order: Order) -> Order {
    match order {
        Order::Acquire => Order::Relaxed,
        Order::AcqRel => Order::Release,
        order => order,
    }
}

/// An object's value: its low and high halves.
#[derive(Clone, Copy)]
struct Bits(Value, Value);

impl Bits {
    fn narrow(value: Value) -> Bits {
        Bits(value, Value::from(0))
    }

    fn known(self, call: &mut Call) -> u128 {
        u128::from(call.known(self.0)) | u128::from(call.known(self.1)) << 64
    }
}

#[derive(Clone, Copy)]
struct Object {
    address: Value,
    /// `None` for 16 bytes.
    width: Option<Width>,
}

impl Object {
    fn first(call: &mut Call, bytes: u64) -> Step<Object> {
        Ok(Object { address: call.argument(0)?, width: Width::from_bytes(bytes) })
    }

    /// That of a generic function, whose first arguments are a size and an address.
    fn generic(call: &mut Call) -> Step<Object> {
        match call.number(0)? {
            bytes @ (1 | 2 | 4 | 8 | 16) => {
                Ok(Object { address: call.argument(1)?, width: Width::from_bytes(bytes) })
            }
            bytes => unsupported(call, format!("an atomic object of {bytes} bytes")),
        }
    }

    /// The argument at `index` that has this object's type, and the index of the next.
    fn operand(self, call: &mut Call, index: usize) -> Step<(Bits, usize)> {
        if let Some(width) = self.width {
            return Ok((Bits::narrow(call.argument(index)?.map(|bits| width.cut(bits))), index + 1));
        }
        let index = if call.isa() == Isa::Aarch64 { index.next_multiple_of(2) } else { index };
        Ok((Bits(call.argument(index)?, call.argument(index + 1)?), index + 2))
    }

    /// Makes `bits` the call's result.
    fn give(self, call: &mut Call, bits: Bits) -> Value {
        match self.width {
            Some(Width::U32) => return bits.0.map(|bits| Width::U32.sign_extend(bits)),
            Some(_) => {}
            None => call.set_second_result(bits.1),
        }
        bits.0
    }

    /// Reads an ordinary variable of this object's type, padding and all.
    fn read_copy(self, call: &mut Call, copy: Value) -> Step<Bits> {
        Ok(match self.width {
            Some(width) => Bits::narrow(call.load_raw(copy, width)?),
            None => Bits(call.load_raw(copy, Width::U64)?, call.load_raw(copy.plus(8), Width::U64)?),
        })
    }

    fn write_copy(self, call: &mut Call, copy: Value, bits: Bits) -> Step<()> {
        call.store(copy, bits.0, self.width.unwrap_or(Width::U64), Order::Plain)?;
        match self.width {
            Some(_) => Ok(()),
            None => call.store(copy.plus(8), bits.1, Width::U64, Order::Plain),
        }
    }

    fn load(self, call: &mut Call, order: Order) -> Step<Bits> {
        match self.width {
            Some(width) => call.load(self.address, width, reading(order)).map(Bits::narrow),
            None => self.update(call, order, order, |_| None),
        }
    }

    fn store(self, call: &mut Call, bits: Bits, order: Order) -> Step<()> {
        match self.width {
            Some(width) => call.store(self.address, bits.0, width, writing(order)),
            None => {
                let bits = bits.known(call);
                call.store_wide(self.address, bits, writing(order))
            }
        }
    }

    fn update(
        self,
        call: &mut Call,
        order: Order,
        failure: Order,
        new: impl Fn(u128) -> Option<u128>,
    ) -> Step<Bits> {
        self.try_update(call, [order, failure], false, new).map(|(old, _)| old)
    }

    /// Gives the old value, and whether it wrote.
    fn try_update(
        self,
        call: &mut Call,
        [order, failure]: [Order; 2],
        weak: bool,
        new: impl Fn(u128) -> Option<u128>,
    ) -> Step<(Bits, bool)> {
        let object = (self.address, self.width.map_or(16, Width::bytes));
        let ([low, high], wrote) = call.update_any(object, weak, order, reading(failure), new)?;
        Ok((Bits(low, high), wrote))
    }

    fn exchange(self, call: &mut Call, bits: Bits, order: Order) -> Step<Bits> {
        let new = bits.known(call);
        self.update(call, order, order, |_| Some(new))
    }

    /// Gives the old value, and whether it was as expected. The two orders are the arguments from `orders` on.
    fn swap_if(
        self,
        call: &mut Call,
        expected: Bits,
        desired: Bits,
        orders: usize,
        weak: bool,
    ) -> Step<(Bits, bool)> {
        let (success, failure) = (order(call, orders)?, order(call, orders + 1)?);
        let (expected, desired) = (expected.known(call), desired.known(call));
        self.try_update(call, [success, failure], weak, |old| (old == expected).then_some(desired))
    }

    /// C's compare-and-swap, which leaves the old value in `expected` if it fails.
    fn compare_exchange(
        self,
        call: &mut Call,
        expected: Value,
        desired: Bits,
        orders: usize,
        weak: bool,
    ) -> Step<Value> {
        let wanted = self.read_copy(call, expected)?;
        let (old, swapped) = self.swap_if(call, wanted, desired, orders, weak)?;
        if !swapped {
            self.write_copy(call, expected, old)?;
        }
        Ok(int(swapped.into()))
    }
}

fn fetch(call: &mut Call, bytes: u64, operation: fn(u128, u128) -> u128) -> Step<Value> {
    let object = Object::first(call, bytes)?;
    let (operand, next) = object.operand(call, 1)?;
    let (operand, order) = (operand.known(call), order(call, next)?);
    let old = object.update(call, order, order, |old| Some(operation(old, operand)))?;
    Ok(object.give(call, old))
}

fn compare_exchange(call: &mut Call, bytes: u64, weak: bool) -> Step<Value> {
    let (object, expected) = (Object::first(call, bytes)?, call.argument(1)?);
    let (desired, orders) = object.operand(call, 2)?;
    object.compare_exchange(call, expected, desired, orders, weak)
}

fn generic_load(call: &mut Call) -> Step<Value> {
    let (object, result, order) = (Object::generic(call)?, call.argument(2)?, order(call, 3)?);
    let bits = object.load(call, order)?;
    object.write_copy(call, result, bits).and(done())
}

fn generic_store(call: &mut Call) -> Step<Value> {
    let (object, source, order) = (Object::generic(call)?, call.argument(2)?, order(call, 3)?);
    let bits = object.read_copy(call, source)?;
    object.store(call, bits, order).and(done())
}

fn generic_exchange(call: &mut Call) -> Step<Value> {
    let (object, [_, _, source, result], order) = (Object::generic(call)?, arguments(call)?, order(call, 4)?);
    let new = object.read_copy(call, source)?;
    let old = object.exchange(call, new, order)?;
    object.write_copy(call, result, old).and(done())
}

fn generic_compare_exchange(call: &mut Call) -> Step<Value> {
    let (object, [_, _, expected, desired]) = (Object::generic(call)?, arguments(call)?);
    let desired = object.read_copy(call, desired)?;
    object.compare_exchange(call, expected, desired, 4, false)
}
