//! The instructions that objdump prints as numbers, because they are newer than it or were written so.

use crate::translate::asm::text::{Line, number};
use crate::translate::asm::{Decoded, Problem};

/// The text of `.4byte N`, `.word N` or `.insn 4, N`.
pub(super) fn spell(line: &Line) -> Decoded<String> {
    let word =
        u32::try_from(number(line.operands.last().ok_or(Problem::Unknown)?)?).or(Err(Problem::Unknown))?;
    let field = |lowest: u32, count: u32| (word >> lowest & ((1 << count) - 1)) as usize;
    let (rd, rs1, rs2) = (field(7, 5), field(15, 5), field(20, 5));
    Ok(match (field(0, 7), field(12, 3)) {
        // A fence with nothing on one side, such as `pause`.
        (0x0f, 0) if field(20, 4) == 0 || field(24, 4) == 0 => "nop".to_owned(),
        (0x0f, 0) if word == 0x8330_000f => "fence.tso".to_owned(),
        // `wrs.sto` ends by itself.
        (0x73, 0) if word == 0x01d0_0073 => "nop".to_owned(),
        (0x33, 5) if field(25, 7) == 7 => format!("czero.eqz x{rd},x{rs1},x{rs2}"),
        (0x33, 7) if field(25, 7) == 7 => format!("czero.nez x{rd},x{rs1},x{rs2}"),
        (0x2f, size @ 0..4) => {
            let name = match field(27, 5) {
                1 => "swap",
                5 => "cas",
                code if code % 4 == 0 => ["add", "xor", "or", "and", "min", "max", "minu", "maxu"][code / 4],
                _ => return Err(Problem::Unknown),
            };
            let (size, order) = (["b", "h", "w", "d"][size], ["", ".rl", ".aq", ".aqrl"][field(25, 2)]);
            format!("amo{name}.{size}{order} x{rd},x{rs2},(x{rs1})")
        }
        _ => return Err(Problem::Unknown),
    })
}
