//! `ldap` and `stlp` in a herd file without LSE2. As in herd7, each is two accesses that are not ordered with each other.
//!
//! Both acquire or release, which would order them. So they are made in either order, which allows the same.

use super::operand::{Gpr, Place};
use crate::program::{Address, BinOp, Chance, Op, Order, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::text::Line;
use crate::translate::asm::{Decoded, Problem};

/// False if `name` is neither, or if it is in a binary.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    if !matches!(name, "ldap" | "stlp") || e.position().is_ok() {
        return Ok(false);
    }
    let [low, high, place] = line.exactly()?;
    let (low, high) = (Gpr::parse(low)?, Gpr::parse(high)?);
    let (Address::Pointer { base, offset: 0 }, Width::U64, Width::U64) =
        (Place::parse(e, &[place])?.address, low.width, high.width)
    else {
        return Err(Problem::Expected("two `x` registers, and an address like `[x1]`"));
    };
    let downwards = e.result(|dst| Op::Spurious { dst, chance: Chance::Progress });
    let first = e.with(BinOp::Shl, downwards, 3);
    let second = e.with(BinOp::Xor, first, 8);
    let addresses =
        [first, second].map(|step| Address::Pointer { base: e.binary(BinOp::Add, base, step), offset: 0 });
    let in_turn = |e: &mut Emitter, [a, b]: [_; 2]| [e.select(downwards, b, a), e.select(downwards, a, b)];
    if name == "ldap" {
        let loaded = addresses.map(|address| e.load(address, Width::U64, Order::Acquire));
        for (register, value) in [low, high].into_iter().zip(in_turn(e, loaded)) {
            register.write(e, value);
        }
    } else {
        for (address, value) in addresses.into_iter().zip(in_turn(e, [low.value(), high.value()])) {
            e.store(address, value, Width::U64, Order::Release);
        }
    }
    Ok(true)
}
