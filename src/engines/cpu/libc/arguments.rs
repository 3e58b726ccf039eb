//! Arguments, by each architecture's calling convention.

use super::data::get;
use crate::base::arch::Isa;
use crate::engines::cpu::action::Step;
use crate::engines::cpu::call::Call;
use crate::engines::cpu::value::Value;
use crate::program::{Order, Width};

const FLOAT_REGISTERS: usize = 8;

fn integer_registers(isa: Isa) -> usize {
    match isa {
        Isa::X86_64 => 6,
        Isa::Aarch64 | Isa::Riscv64 => 8,
    }
}

/// The first `N`.
pub(super) fn arguments<const N: usize>(call: &mut Call) -> Step<[Value; N]> {
    let mut values = [Value::from(0); N];
    for (index, value) in values.iter_mut().enumerate() {
        *value = call.argument(index)?;
    }
    Ok(values)
}

/// An `int`, to decide on.
pub(super) fn int_argument(call: &mut Call, index: usize) -> Step<i32> {
    Ok(call.number(index)? as i32)
}

/// An attribute object whose first `int` is its one setting that matters, or 0 for the default.
pub(super) fn attribute(call: &mut Call, index: usize) -> Step<u64> {
    let attributes = call.argument(index)?;
    match call.known(attributes) {
        0 => Ok(0),
        _ => get(call, attributes, Width::U32),
    }
}

/// The arguments after `...`, taken one at a time.
pub(super) enum Variadic {
    /// This call's own: how many have been taken from each place.
    Own { integers: usize, floats: usize, stack: usize },
    /// A `va_list`.
    List { integers: Saved, floats: Saved, stack: Value },
}

/// Registers that `va_start` has put in memory.
pub(super) struct Saved {
    next: Value,
    bytes_left: i64,
}

impl Saved {
    fn take(&mut self, bytes: u64) -> Option<Value> {
        let address = self.next;
        self.next = address.plus(bytes);
        self.bytes_left -= bytes as i64;
        (self.bytes_left >= 0).then_some(address)
    }
}

impl Variadic {
    /// Those that follow `named` integer arguments.
    pub(super) fn after(named: usize) -> Variadic {
        Variadic::Own { integers: named, floats: 0, stack: 0 }
    }

    /// Those of the `va_list` that is argument `index`.
    pub(super) fn list(call: &mut Call, index: usize) -> Step<Variadic> {
        let list = call.argument(index)?;
        let pointer = |call: &mut Call, at| call.load(list.plus(at), Width::U64, Order::Plain);
        let offset =
            |call: &mut Call, at| get(call, list.plus(at), Width::U32).map(|bits| bits as i32 as i64);
        let saved = |base: Value, offset: i64, end: i64| Saved {
            next: base.map(|base| base.wrapping_add_signed(offset)),
            bytes_left: end - offset,
        };
        Ok(match call.isa() {
            Isa::X86_64 => {
                let area = pointer(call, 16)?;
                Variadic::List {
                    integers: saved(area, offset(call, 0)?, 48),
                    floats: saved(area, offset(call, 4)?, 176),
                    stack: pointer(call, 8)?,
                }
            }
            Isa::Aarch64 => Variadic::List {
                integers: saved(pointer(call, 8)?, offset(call, 24)?, 0),
                floats: saved(pointer(call, 16)?, offset(call, 28)?, 0),
                stack: pointer(call, 0)?,
            },
            Isa::Riscv64 => {
                Variadic::List { integers: saved(list, 0, 0), floats: saved(list, 0, 0), stack: list }
            }
        })
    }

    pub(super) fn integer(&mut self, call: &mut Call) -> Step<Value> {
        match self {
            Variadic::Own { integers, .. } if *integers < integer_registers(call.isa()) => {
                *integers += 1;
                call.argument(*integers - 1)
            }
            Variadic::Own { .. } => self.stacked(call),
            Variadic::List { integers, .. } => match integers.take(8) {
                Some(address) => call.load_raw(address, Width::U64),
                None => self.stacked(call),
            },
        }
    }

    pub(super) fn double(&mut self, call: &mut Call) -> Step<Value> {
        match self {
            _ if call.isa() == Isa::Riscv64 => self.integer(call),
            Variadic::Own { floats, .. } if *floats < FLOAT_REGISTERS => {
                *floats += 1;
                call.float_argument(*floats - 1)
            }
            Variadic::Own { .. } => self.stacked(call),
            Variadic::List { floats, .. } => match floats.take(16) {
                Some(address) => call.load_raw(address, Width::U64),
                None => self.stacked(call),
            },
        }
    }

    fn stacked(&mut self, call: &mut Call) -> Step<Value> {
        match self {
            Variadic::Own { stack, .. } => {
                *stack += 1;
                call.argument(integer_registers(call.isa()) + *stack - 1)
            }
            Variadic::List { stack, .. } => {
                let address = std::mem::replace(stack, stack.plus(8));
                call.load_raw(address, Width::U64)
            }
        }
    }
}
