//! The encodings of Zba, Zbb, Zbs, Zicond, Zcb, Zabha, Zacas, Zalasr and Zawrs.
//!
//! An objdump that finds an unknown extension in an executable's attributes forgets even those that it knows.

use super::Raw;

#[rustfmt::skip]
const REGISTERS: [&str; 32] = [
    "zero", "ra", "sp", "gp", "tp", "t0", "t1", "t2", "s0", "s1", "a0", "a1", "a2", "a3", "a4", "a5",
    "a6", "a7", "s2", "s3", "s4", "s5", "s6", "s7", "s8", "s9", "s10", "s11", "t3", "t4", "t5", "t6",
];

/// Instructions by their bits, with every operand 0.
type Table = &'static [(u32, &'static str)];

#[rustfmt::skip]
const OF_TWO_REGISTERS: Table = &[
    (0x0800_003b, "add.uw"), (0x2000_2033, "sh1add"), (0x2000_4033, "sh2add"), (0x2000_6033, "sh3add"),
    (0x2000_203b, "sh1add.uw"), (0x2000_403b, "sh2add.uw"), (0x2000_603b, "sh3add.uw"),
    (0x4000_7033, "andn"), (0x4000_6033, "orn"), (0x4000_4033, "xnor"),
    (0x0a00_6033, "max"), (0x0a00_7033, "maxu"), (0x0a00_4033, "min"), (0x0a00_5033, "minu"),
    (0x6000_1033, "rol"), (0x6000_5033, "ror"), (0x6000_103b, "rolw"), (0x6000_503b, "rorw"),
    (0x4800_1033, "bclr"), (0x4800_5033, "bext"), (0x6800_1033, "binv"), (0x2800_1033, "bset"),
    (0x0e00_5033, "czero.eqz"), (0x0e00_7033, "czero.nez"),
];

#[rustfmt::skip]
const OF_ONE_REGISTER: Table = &[
    (0x6000_1013, "clz"), (0x6010_1013, "ctz"), (0x6020_1013, "cpop"),
    (0x6000_101b, "clzw"), (0x6010_101b, "ctzw"), (0x6020_101b, "cpopw"),
    (0x6040_1013, "sext.b"), (0x6050_1013, "sext.h"), (0x0800_403b, "zext.h"),
    (0x2870_5013, "orc.b"), (0x6b80_5013, "rev8"),
];

#[rustfmt::skip]
const WITH_A_COUNT: Table = &[
    (0x0800_101b, "slli.uw"), (0x6000_5013, "rori"), (0x6000_501b, "roriw"),
    (0x4800_1013, "bclri"), (0x4800_5013, "bexti"), (0x6800_1013, "binvi"), (0x2800_1013, "bseti"),
];

const WITHOUT_OPERANDS: Table =
    &[(0x0100_000f, "pause"), (0x8330_000f, "fence.tso"), (0x00d0_0073, "wrs.nto"), (0x01d0_0073, "wrs.sto")];

pub(super) fn spell(raw: Raw) -> Option<String> {
    if raw.field(0, 2) != 3 {
        return compressed(raw).filter(|_| raw.word <= 0xffff);
    }
    let [rd, rs1, rs2] = [7, 15, 20].map(|lowest| REGISTERS[raw.field(lowest, 5)]);
    let find =
        |table: Table, mask: u32| table.iter().find(|(bits, _)| raw.word & mask == *bits).map(|it| it.1);
    Some(match (raw.field(0, 7), raw.field(12, 3)) {
        _ if let Some(name) = find(WITHOUT_OPERANDS, u32::MAX) => name.to_owned(),
        _ if let Some(name) = find(OF_TWO_REGISTERS, 0xfe00_707f) => format!("{name}\t{rd},{rs1},{rs2}"),
        _ if let Some(name) = find(OF_ONE_REGISTER, 0xfff0_707f) => format!("{name}\t{rd},{rs1}"),
        _ if let Some(name) = find(WITH_A_COUNT, 0xfc00_707f) => {
            format!("{name}\t{rd},{rs1},{:#x}", raw.field(20, 6))
        }
        // A fence with nothing on one side.
        (0x0f, 0) if raw.field(20, 4) == 0 || raw.field(24, 4) == 0 => "nop".to_owned(),
        (0x2f, size @ 0..=4) => {
            let (size, order) =
                (["b", "h", "w", "d", "q"][size], ["", ".rl", ".aq", ".aqrl"][raw.field(25, 2)]);
            let name = match raw.field(27, 5) {
                5 => "cas",
                _ if size == "q" => return None,
                6 if order.contains("aq") && rs2 == "zero" => {
                    return Some(format!("l{size}{order}\t{rd},({rs1})"));
                }
                7 if order.contains("rl") && rd == "zero" => {
                    return Some(format!("s{size}{order}\t{rs2},({rs1})"));
                }
                1 => "swap",
                code if code % 4 == 0 => ["add", "xor", "or", "and", "min", "max", "minu", "maxu"][code / 4],
                _ => return None,
            };
            format!("amo{name}.{size}{order}\t{rd},{rs2},({rs1})")
        }
        _ => return None,
    })
}

fn compressed(raw: Raw) -> Option<String> {
    let [first, second] = [7, 2].map(|lowest| REGISTERS[8 + raw.field(lowest, 3)]);
    let (odd, even) = (raw.field(6, 1), 2 * raw.field(5, 1));
    let (name, offset) = match raw.word & 0xfc43 {
        0x8000 | 0x8040 => ("lbu", even + odd),
        0x8800 | 0x8840 => ("sb", even + odd),
        0x8400 => ("lhu", even),
        0x8440 => ("lh", even),
        0x8c00 => ("sh", even),
        0x9c41 if even == 0 => return Some(format!("c.mul\t{first},{second}")),
        0x9c41 => {
            let name = ["zext.b", "sext.b", "zext.h", "sext.h", "zext.w", "not"].get(raw.field(2, 3))?;
            return Some(format!("c.{name}\t{first}"));
        }
        _ => return None,
    };
    Some(format!("c.{name}\t{second},{offset}({first})"))
}
