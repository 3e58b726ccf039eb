//! RISC-V's loads, stores, atomics and fences.

use super::{ZERO, base_and_offset, read, reg, write};
use crate::program::{Accesses, Address, Fence, Op, Operand, Order, RmwOp, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::text::{Line, Lower};
use crate::translate::asm::{Decoded, Problem};

/// False if `name` is none of these instructions.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    match name {
        "fence" => fence(e, line)?,
        "fence.tso" => e.push(Op::Fence(Fence::Tso)),
        // It orders instruction fetch, and no data.
        "fence.i" => {}
        _ => return access(e, name, line),
    }
    Ok(true)
}

fn access(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    let (name, acquire, release) = annotations(name);
    let order = Order::from_halves(acquire, release);
    match name.as_bytes() {
        [b'l', size] | [b'l', size, b'u'] if let Some(width) = width(*size) => {
            let [dst, place] = line.exactly()?;
            let value = e.load(address(place)?, width, order);
            let value = e.extend(value, width, name.len() == 2);
            write(e, dst, value)?;
        }
        [b's', size] if let Some(width) = width(*size) => {
            let [src, place] = line.exactly()?;
            e.store(address(place)?, read(src)?, width, order);
        }
        // The specification promises nothing for `lr.rl` without `.aq`, or `sc.aq` without `.rl`.
        [b'l', b'r', b'.', size] if let Some(width) = width(*size) => {
            let [dst, place] = line.exactly()?;
            let (address, order) = (address(place)?, if acquire { order } else { Order::Relaxed });
            let value = e.result(|dst| Op::LoadExclusive { dst, address, width, order });
            let value = e.sign_extend(value, width);
            write(e, dst, value)?;
        }
        [b's', b'c', b'.', size] if let Some(width) = width(*size) => {
            let [dst, src, place] = line.exactly()?;
            let (src, address) = (read(src)?, address(place)?);
            let order = if release { order } else { Order::Relaxed };
            let status = e.result(|status| Op::StoreExclusive { status, src, address, width, order });
            write(e, dst, status)?;
        }
        b"amocas.q" => compare_and_swap_pair(e, line, order)?,
        [b'a', b'm', b'o', .., b'.', size] if let Some(width) = width(*size) => {
            amo(e, &name[3..name.len() - 2], line, width, order)?;
        }
        _ => return Ok(false),
    }
    Ok(true)
}

fn amo(e: &mut Emitter, operation: &str, line: &Line, width: Width, order: Order) -> Decoded<()> {
    let op = match operation {
        "swap" => Some(RmwOp::Exchange),
        "add" => Some(RmwOp::Add),
        "and" => Some(RmwOp::And),
        "or" => Some(RmwOp::Or),
        "xor" => Some(RmwOp::Xor),
        "min" => Some(RmwOp::SignedMin),
        "max" => Some(RmwOp::SignedMax),
        "minu" => Some(RmwOp::Min),
        "maxu" => Some(RmwOp::Max),
        "cas" => None,
        _ => return Err(Problem::Unknown),
    };
    let [dst, src, place] = line.exactly()?;
    let (new, address) = (read(src)?, address(place)?);
    let old = match op {
        Some(op) => e.rmw(op, address, new, width, order),
        None => e.compare_and_swap(address, [read(dst)?, new], width, order),
    };
    let old = e.sign_extend(old, width);
    write(e, dst, old)
}

/// Each operand is an even register and the next. With `x0`, both halves are 0.
fn compare_and_swap_pair(e: &mut Emitter, line: &Line, order: Order) -> Decoded<()> {
    let [dst, src, place] = line.exactly()?;
    let (dst, src) = (reg(dst)?, reg(src)?);
    if dst.0 % 2 + src.0 % 2 != 0 {
        return Err(Problem::Expected("registers with even numbers"));
    }
    let operands = [dst, src]
        .map(|low| if low == ZERO { [Operand::Const(0); 2] } else { [low.into(), low.high().into()] });
    let [low, high] = e.compare_and_swap_wide(address(place)?, operands, order);
    if dst != ZERO {
        e.set(dst, low);
        e.set(dst.high(), high);
    }
    Ok(())
}

/// The name without `.aq` and `.rl`, and whether it had each.
fn annotations(name: &str) -> (&str, bool, bool) {
    if let Some(name) = name.strip_suffix(".aqrl") {
        return (name, true, true);
    }
    let (name, release) = name.strip_suffix(".rl").map_or((name, false), |name| (name, true));
    let (name, acquire) = name.strip_suffix(".aq").map_or((name, false), |name| (name, true));
    (name, acquire, release)
}

fn width(letter: u8) -> Option<Width> {
    match letter {
        b'b' => Some(Width::U8),
        b'h' => Some(Width::U16),
        b'w' => Some(Width::U32),
        b'd' => Some(Width::U64),
        _ => None,
    }
}

fn address(text: &str) -> Decoded<Address> {
    base_and_offset(text).map(|(base, offset)| Address::Pointer { base, offset: offset as i64 })
}

fn fence(e: &mut Emitter, line: &Line) -> Decoded<()> {
    let [before, after] = if line.operands.is_empty() { ["rw", "rw"] } else { line.exactly()? };
    if let (Some(before), Some(after)) = (accesses(before)?, accesses(after)?) {
        e.push(Op::Fence(Fence::Barrier { before, after }));
    }
    Ok(())
}

/// The memory accesses in one side of a fence. Device input and output are not memory.
fn accesses(text: &str) -> Decoded<Option<Accesses>> {
    let set = Lower::of(text);
    match set.as_str().trim_start_matches('i').trim_start_matches('o') {
        "r" => Ok(Some(Accesses::Reads)),
        "w" => Ok(Some(Accesses::Writes)),
        "rw" => Ok(Some(Accesses::All)),
        // objdump prints the empty set, as in `pause`, as `unknown`.
        "" | "0" | "unknown" if !set.as_str().is_empty() => Ok(None),
        _ => Err(Problem::Expected("`r`, `w` or `rw`")),
    }
}
