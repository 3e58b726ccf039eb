//! RV64GC with Zba, Zbb, Zbs, Zicond, Zcb, Zabha, Zacas, Zalasr, Zawrs and a little of V, and the usual
//! pseudo-instructions. `x1` to `x31` are registers 1 to 31.

mod arithmetic;
mod float;
mod masks;
mod memory;
mod setting;
mod vector;

use super::emitter::Emitter;
use super::text::{Line, Lower, number, numbered};
use super::{Convention, Decoded, Flow, Problem, Target, VectorSetting};
use crate::program::Operand::Const;
use crate::program::{BinOp, Fence, Op, Operand, Reg};
pub(crate) use setting::vector_setting;

const ZERO: Reg = Reg(0);
const LINK: Reg = Reg(1);

pub(super) const CONVENTION: Convention = Convention {
    stack_pointer: Reg(2),
    link: Some(LINK),
    global_pointer: Some(Reg(3)),
    arguments: &[Reg(10), Reg(11), Reg(12), Reg(13), Reg(14), Reg(15), Reg(16), Reg(17)],
    result: Reg(10),
    thread_pointer: Reg(4),
    float_arguments: &[Reg(42), Reg(43), Reg(44), Reg(45), Reg(46), Reg(47), Reg(48), Reg(49)],
};

pub(super) fn decode<'t>(
    e: &mut Emitter,
    line: &Line<'t>,
    vectors: Option<VectorSetting>,
) -> Decoded<Flow<'t>> {
    let name = line.mnemonic.as_str();
    if name.starts_with('v') {
        return vector::decode(e, name, line, vectors).map(|()| Flow::Next);
    }
    if let Some(name) = name.strip_prefix("c.") {
        return compressed(e, name, line);
    }
    uncompressed(e, name, line)
}

fn uncompressed<'t>(e: &mut Emitter, name: &str, line: &Line<'t>) -> Decoded<Flow<'t>> {
    if memory::decode(e, name, line)? || arithmetic::decode(e, name, line)? {
        return Ok(Flow::Next);
    }
    match name {
        "nop" | "pause" | "wrs.sto" => Ok(Flow::Next),
        "ebreak" | "unimp" => Ok(Flow::Trap),
        "j" | "tail" => Ok(Flow::Jump(e.target(line.exactly::<1>()?[0])?)),
        "ret" => Ok(Flow::Return(LINK.into())),
        "call" => jump_and_link(e, "jal", line),
        "jal" | "jalr" | "jr" => jump_and_link(e, name, line),
        // It orders nothing, and may end at any time. That it need not is the interpreter's concern.
        "wrs.nto" => {
            e.push(Op::Fence(Fence::Compiler));
            Ok(Flow::Next)
        }
        _ if name.starts_with("csr") => float::control(e, name, line).map(|()| Flow::Next),
        _ if name.starts_with('f') => float::decode(e, name, line).map(|()| Flow::Next),
        _ if name.starts_with("prefetch.") || name.starts_with("ntl.") => Ok(Flow::Next),
        "ecall" | "mret" | "sret" | "wfi" => Err(Problem::System),
        _ if ["sfence", "hfence", "sinval", "cbo."].iter().any(|kind| name.starts_with(kind)) => {
            Err(Problem::System)
        }
        _ => branch(e, name, line),
    }
}

/// A 16-bit form is the full one, but that most name their destination once.
fn compressed<'t>(e: &mut Emitter, name: &str, line: &Line<'t>) -> Decoded<Flow<'t>> {
    let (name, in_place) = match name {
        "addi4spn" => ("addi", false),
        "addi16sp" => ("addi", true),
        "lwsp" | "ldsp" | "swsp" | "sdsp" => (&name[..2], false),
        "fldsp" | "fsdsp" => (&name[..3], false),
        "add" | "addw" | "addi" | "addiw" | "sub" | "subw" | "and" | "andi" | "or" | "xor" | "mul"
        | "slli" | "srli" | "srai" | "not" | "zext.b" | "zext.h" | "zext.w" | "sext.b" | "sext.h" => {
            (name, true)
        }
        _ => (name, false),
    };
    let mut full = Line { operands: line.operands.clone(), ..*line };
    if in_place {
        full.operands.insert(0, line.at_least::<1>()?.0[0]);
    }
    uncompressed(e, name, &full)
}

fn branch<'t>(e: &mut Emitter, name: &str, line: &Line<'t>) -> Decoded<Flow<'t>> {
    let (op, swapped) = match name.strip_suffix('z').unwrap_or(name) {
        "beq" => (BinOp::Eq, false),
        "bne" => (BinOp::Ne, false),
        "blt" => (BinOp::SignedLt, false),
        "bgt" => (BinOp::SignedLt, true),
        "ble" => (BinOp::SignedLe, false),
        "bge" => (BinOp::SignedLe, true),
        "bltu" => (BinOp::Lt, false),
        "bgtu" => (BinOp::Gt, false),
        "bleu" => (BinOp::Le, false),
        "bgeu" => (BinOp::Ge, false),
        _ => return Err(Problem::Unknown),
    };
    let [a, b, target] = match name.ends_with('z') {
        true => line.exactly().map(|[a, target]| [a, "x0", target])?,
        false => line.exactly()?,
    };
    let condition = match (op, read(a)?, read(b)?) {
        (BinOp::Ne, a, Const(0)) => a,
        (_, a, b) if swapped => e.binary(op, b, a),
        (_, a, b) => e.binary(op, a, b),
    };
    Ok(Flow::Branch { condition, target: e.target(target)? })
}

fn jump_and_link<'t>(e: &mut Emitter, name: &str, line: &Line<'t>) -> Decoded<Flow<'t>> {
    let (link, to) = match line.operands[..] {
        [to] => (if name == "jr" { ZERO } else { LINK }, to),
        _ => line.exactly().and_then(|[link, to]| Ok((reg(link)?, to)))?,
    };
    let target = if name == "jal" {
        e.target(to)?
    } else {
        let (base, offset) = if to.ends_with(')') { base_and_offset(to)? } else { (read(to)?, 0) };
        if (link, base, offset) == (ZERO, LINK.into(), 0) {
            return Ok(Flow::Return(base));
        }
        let address = e.with(BinOp::Add, base, offset);
        Target::Indirect(e.snapshot(address))
    };
    if link == ZERO {
        return Ok(Flow::Jump(target));
    }
    let next = e.return_address();
    e.set(link, Const(next));
    Ok(Flow::Call(target))
}

pub(super) fn register(name: &str) -> Option<Reg> {
    let number = match name.as_bytes().first()?.to_ascii_lowercase() {
        b'x' => numbered(name, 1, 32),
        b'a' => numbered(name, 1, 8).map(|n| n + 10),
        b't' => numbered(name, 1, 7).map(|n| if n < 3 { n + 5 } else { n + 25 }),
        b's' => numbered(name, 1, 12).map(|n| if n < 2 { n + 8 } else { n + 16 }),
        _ => None,
    };
    let special = || match Lower::of(name).as_str() {
        "zero" => Some(0),
        "ra" => Some(1),
        "sp" => Some(2),
        "gp" => Some(3),
        "tp" => Some(4),
        "fp" => Some(8),
        _ => None,
    };
    number.or_else(special).map(Reg)
}

fn reg(text: &str) -> Decoded<Reg> {
    register(text).ok_or(Problem::Expected("an integer register"))
}

fn read(text: &str) -> Decoded<Operand> {
    reg(text).map(|reg| if reg == ZERO { Const(0) } else { reg.into() })
}

/// Ends an instruction by writing its result.
fn write(e: &mut Emitter, text: &str, value: Operand) -> Decoded<()> {
    let dst = reg(text)?;
    if dst != ZERO {
        e.set_last(dst, value);
    }
    Ok(())
}

/// `8(sp)` or `(a0)`.
fn base_and_offset(text: &str) -> Decoded<(Operand, u64)> {
    let parts = text.strip_suffix(')').and_then(|text| text.split_once('('));
    let (offset, base) = parts.ok_or(Problem::Expected("an address like `0(x5)`"))?;
    let offset = if offset.is_empty() { 0 } else { number(offset.trim_ascii())? };
    Ok((read(base.trim_ascii())?, offset))
}
