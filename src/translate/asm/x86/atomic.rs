//! x86's exchanges, and the `lock` prefix. Without it, an update of memory is a load and then a store.

use super::operand::{Operands, Place, RAX, RBX, RCX, RDX};
use crate::program::{BinOp, Operand, Order, RmwOp, Width};
use crate::translate::asm::emitter::{Emitter, after};
use crate::translate::asm::flags::{Flags, ZERO};
use crate::translate::asm::{Decoded, Problem};

/// `lock neg` is legal too, but is no [`RmwOp`].
const LOCKABLE: [&str; 15] = [
    "add", "sub", "and", "or", "xor", "adc", "sbb", "inc", "dec", "not", "xadd", "cmpxchg", "bts", "btr",
    "btc",
];

pub(super) fn is_lockable(name: &str, operands: &Operands) -> bool {
    let destinations = if name == "cmpxchg" { 2 } else { 1 };
    let in_memory = operands.places.iter().take(destinations).any(|dst| dst.address().is_some());
    name == "xchg" || (in_memory && LOCKABLE.contains(&name))
}

/// Starts an update of `dst`: its old value, and whether `locked` has already written the new one.
pub(super) fn update(
    e: &mut Emitter,
    dst: Place,
    locked: Option<(RmwOp, Operand)>,
    width: Width,
) -> Decoded<(Operand, bool)> {
    match (dst.address(), locked) {
        (Some(address), Some((op, operand))) => Ok((e.rmw(op, address, operand, width, Order::SeqCst), true)),
        _ => Ok((dst.read(e, width)?, false)),
    }
}

/// Either order will do: herd7 writes `cmpxchg (x),%ebx`, against AT&T's order.
fn memory_first(operands: &Operands) -> Decoded<[Place; 2]> {
    match operands.exactly()? {
        [Place::Memory { .. }, Place::Memory { .. }] => Err(Problem::Expected("a register")),
        [source, dst @ Place::Memory { .. }] | [dst, source] => Ok([dst, source]),
    }
}

/// `xadd`, and `xchg`, which is always locked.
pub(super) fn exchange(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let ([dst, source], width) = (memory_first(operands)?, operands.width());
    if name == "xchg" && dst == source && width != Width::U32 {
        return Ok(());
    }
    let operand = source.read(e, width)?;
    let operand = if dst.address().is_some() { operand } else { e.snapshot(operand) };
    let locked = if name == "xchg" { Some(RmwOp::Exchange) } else { operands.locked.then_some(RmwOp::Add) };
    let (old, atomic) = update(e, dst, locked.map(|op| (op, operand)), width)?;
    let (old, mut new) = (e.snapshot(old), operand);
    if name == "xadd" {
        new = e.binary(BinOp::Add, old, operand);
        Flags::of_sum(e, old, operand, new, width).set(e);
    }
    // The destination is written last, which shows if it is the source too. An address may use the source.
    if dst.address().is_none() {
        source.write(e, old, width)?;
        return dst.write(e, new, width);
    }
    if !atomic {
        dst.write(e, new, width)?;
    }
    source.write(e, old, width)
}

pub(super) fn compare_and_exchange(e: &mut Emitter, _: &str, operands: &Operands) -> Decoded<()> {
    let ([dst, source], width) = (memory_first(operands)?, operands.width());
    let (expected, new) = (RAX.into(), source.read(e, width)?);
    let old = match dst.address().filter(|_| operands.locked) {
        Some(address) => e.compare_and_swap(address, [expected, new], width, Order::SeqCst),
        None => dst.read(e, width).map(|old| e.snapshot(old))?,
    };
    let flags = Flags::of_difference(e, expected, old, width);
    flags.set(e);
    // Memory is written either way, and a register only on success. The accumulator is only on failure.
    if dst.address().is_none() {
        dst.write_if(e, flags.zero, new, width)?;
    } else if !operands.locked {
        let value = e.select(flags.zero, new, old);
        dst.write(e, value, width)?;
    }
    let failed = e.is_zero(flags.zero);
    Place::Register(RAX, width).write_if(e, failed, old, width)
}

/// `cmpxchg8b` and `cmpxchg16b`, by the size of a `half`. Of the flags, they change only ZF.
pub(super) fn compare_and_exchange_pair(e: &mut Emitter, operands: &Operands, half: Width) -> Decoded<()> {
    let address = operands.exactly::<1>()?[0].address().ok_or(Problem::Expected("an address"))?;
    let [expected, new] = [[RAX, RDX], [RBX, RCX]].map(|pair| pair.map(|reg| e.cut(reg.into(), half)));
    let addresses = [address, after(address, half.bytes())];
    let old = match half {
        _ if !operands.locked => addresses.map(|address| e.load(address, half, Order::Relaxed)),
        Width::U64 => e.compare_and_swap_wide(address, [expected, new], Order::SeqCst),
        _ => {
            let values = [expected, new].map(|[low, high]| e.insert(low, high, 32, 32));
            let old = e.compare_and_swap(address, values, Width::U64, Order::SeqCst);
            [0, 32].map(|lowest| e.bits(old, lowest, 32))
        }
    };
    let [low, high] = [0, 1].map(|index| e.binary(BinOp::Eq, old[index], expected[index]));
    let equal = e.binary(BinOp::And, low, high);
    for index in (0..2).filter(|_| !operands.locked) {
        let value = e.select(equal, new[index], old[index]);
        e.store(addresses[index], value, half, Order::Relaxed);
    }
    let failed = e.is_zero(equal);
    e.set(ZERO, equal);
    [RAX, RDX]
        .into_iter()
        .zip(old)
        .try_for_each(|(reg, old)| Place::Register(reg, half).write_if(e, failed, old, half))
}
