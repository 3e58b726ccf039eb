//! `mrs` and `msr` on `nzcv`, which has the condition flags in bits 31 to 28.

use super::operand::{Gpr, condition};
use crate::program::BinOp;
use crate::program::Operand::Const;
use crate::translate::asm::Decoded;
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::flags::Flags;
use crate::translate::asm::text::Line;

/// The condition that tests each flag, and the flag's bit.
const FLAGS: [(&str, u32); 4] = [("mi", 31), ("eq", 30), ("cs", 29), ("vs", 28)];

/// False if it is neither of these instructions.
pub(super) fn decode(e: &mut Emitter, name: &str, line: &Line) -> Decoded<bool> {
    match (name, &line.operands[..]) {
        ("mrs", [dst, register]) if register.eq_ignore_ascii_case("nzcv") => {
            let mut value = Const(0);
            for (code, bit) in FLAGS {
                let flag = condition(code)?.value(e);
                let placed = e.with(BinOp::Shl, flag, bit.into());
                value = e.binary(BinOp::Or, value, placed);
            }
            Gpr::parse(dst)?.write(e, value);
        }
        ("msr", [register, source]) if register.eq_ignore_ascii_case("nzcv") => {
            let value = Gpr::parse(source)?.value();
            let [n, zero, c, v] = FLAGS.map(|(_, bit)| e.bits(value, bit, 1));
            let result = e.binary(BinOp::Sub, Const(0), n);
            Flags { result, zero, carry: e.is_zero(c), less: e.binary(BinOp::Xor, n, v) }.set(e);
        }
        _ => return Ok(false),
    }
    Ok(true)
}
