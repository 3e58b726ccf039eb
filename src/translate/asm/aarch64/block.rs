//! Armv8.8's instructions for `memcpy`, `memmove` and `memset`. They come in threes, and a CPU shares the work among
//! them as it likes. Here the first skips the second if there is nothing to do, the second does one byte and branches
//! to itself, and the third does nothing.

use super::operand::Gpr;
use crate::program::Operand::Const;
use crate::program::Width::U8;
use crate::program::{Address, BinOp, Order};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::text::Line;
use crate::translate::asm::{Decoded, Flow, Target};

/// None if it is none of these instructions.
pub(super) fn decode<'t>(e: &mut Emitter, name: &str, line: &Line) -> Decoded<Option<Flow<'t>>> {
    let stage = |kind| Some((kind, name.strip_prefix(kind).filter(|it| matches!(*it, "p" | "m" | "e"))?));
    let Some((kind, stage)) = ["cpyf", "cpy", "set"].into_iter().find_map(stage) else { return Ok(None) };
    let [dst, second, third] = line.exactly()?.map(|text| Gpr::parse(text.trim_matches(['[', ']', '!'])));
    let (dst, (source, count)) = (dst?, if kind == "set" { (third?, second?) } else { (second?, third?) });
    let (here, next) = e.position()?;
    let (condition, target) = match stage {
        "p" => (e.is_zero(count.value()), next.wrapping_add(4)),
        "m" => {
            byte(e, kind, dst, source, count);
            (count.value(), here)
        }
        _ => return Ok(Some(Flow::Next)),
    };
    Ok(Some(Flow::Branch { condition, target: Target::Address(target) }))
}

/// Does the first byte, or the last if a move would overwrite its own source.
fn byte(e: &mut Emitter, kind: &str, dst: Gpr, source: Gpr, count: Gpr) {
    let distance = e.binary(BinOp::Sub, dst.value(), source.value());
    let overlaps = if kind == "cpy" { e.binary(BinOp::Lt, distance, count.value()) } else { Const(0) };
    let (left, step) = (e.with(BinOp::Sub, count.value(), 1), e.is_zero(overlaps));
    let index = e.select(overlaps, left, Const(0));
    let [to, from] =
        [dst, source].map(|it| Address::Pointer { base: e.binary(BinOp::Add, it.value(), index), offset: 0 });
    let value = if kind == "set" { source.value() } else { e.load(from, U8, Order::Relaxed) };
    e.store(to, value, U8, Order::Relaxed);
    for pointer in [dst].into_iter().chain((kind != "set").then_some(source)) {
        let moved = e.binary(BinOp::Add, pointer.value(), step);
        pointer.write(e, moved);
    }
    count.write(e, left);
}
