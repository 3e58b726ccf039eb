//! x86: the integer instructions and SSE. Registers 0 to 15 are in the
//! order of their encoding: `rax`, `rcx`, `rdx`, `rbx`, `rsp` and so on.
//!
//! x86-TSO has no use for dependencies, so the ops have whichever are convenient.

mod arithmetic;
mod atomic;
mod bits;
mod float;
mod operand;
mod packed;
mod strings;
mod vector;

use super::emitter::Emitter;
use super::flags::{CARRY, Condition, Test};
use super::text::Line;
use super::{Convention, Decoded, Flow, Problem, Syntax, Target};
use crate::program::Operand::Const;
use crate::program::Width::{U8, U16, U32, U64};
use crate::program::{Address, BinOp, Fence, Op, Operand, Order, Reg, Width};
pub(super) use operand::register;
pub(crate) use operand::register_name;
use operand::{Operands, Place, RAX, RBP, RBX, RCX, RDX, RSP};
pub(super) use strings::turn;

pub(super) const CONVENTION: Convention = Convention {
    stack_pointer: RSP,
    link: None,
    global_pointer: None,
    arguments: &[Reg(7), Reg(6), Reg(2), Reg(1), Reg(8), Reg(9)],
    result: RAX,
    thread_pointer: operand::FS,
    float_arguments: super::lanes::ARGUMENTS,
};

const NOT_LOCKABLE: Problem = Problem::Expected("no `lock`, or a destination in memory that it can lock");

const NON_TEMPORAL: Problem = Problem::NotModelled("x86-TSO does not order non-temporal stores");

/// Decodes one family of instructions, given the mnemonic without its size.
type Family = fn(&mut Emitter, &str, &Operands) -> Decoded<()>;

pub(super) fn decode<'t>(e: &mut Emitter, line: &Line<'t>, syntax: Syntax) -> Decoded<Flow<'t>> {
    let name = line.mnemonic.as_str();
    if strings::is_string(line) {
        return strings::decode(e, line);
    }
    if name.starts_with('f') {
        return Err(Problem::NotModelled("it is x87 arithmetic, as for `long double`"));
    }
    if line.operands.iter().any(|text| text.starts_with("%ymm") || text.starts_with("%zmm")) {
        return Err(Problem::NotModelled("vectors are at most 128 bits wide, so build with -mno-avx"));
    }
    if matches!(name, "cmpxchg8b" | "cmpxchg16b") {
        let (operands, half) =
            (Operands::parse(e, line, syntax, None)?, if name == "cmpxchg8b" { U32 } else { U64 });
        return atomic::compare_and_exchange_pair(e, &operands, half).map(|()| Flow::Next);
    }
    if name.contains("cvt") || line.operands.iter().any(|text| text.starts_with("%xmm")) {
        let operands = Operands::parse(e, line, syntax, None)?;
        return vector::decode(e, name, &operands).map(|()| Flow::Next);
    }
    let Some((stem, size, family)) = find_family(name) else {
        return if line.locked { Err(Problem::Unknown) } else { control(e, name, line, syntax) };
    };
    let operands = Operands::parse(e, line, syntax, size)?;
    if line.locked && !atomic::is_lockable(stem, &operands) {
        return Err(NOT_LOCKABLE);
    }
    family(e, stem, &operands).map(|()| Flow::Next)
}

/// A last letter is a size only if the whole is no mnemonic: `sub` and `shl` have none.
fn find_family(name: &str) -> Option<(&str, Option<Width>, Family)> {
    family(name).map(|family| (name, None, family)).or_else(|| {
        let (stem, suffix) = name.split_at_checked(name.len().checked_sub(1)?)?;
        Some((stem, Some(size(suffix)?), family(stem)?))
    })
}

fn family(name: &str) -> Option<Family> {
    Some(match name {
        "mov" | "movabs" | "movnti" | "lea" | "push" | "pop" => transfer,
        "movzb" | "movzw" | "movsb" | "movsw" | "movsl" | "movsxd" => widen,
        "add" | "sub" | "and" | "or" | "xor" | "adc" | "sbb" | "cmp" | "test" | "inc" | "dec" | "neg"
        | "not" => arithmetic::sum_or_logic,
        "mul" | "imul" => arithmetic::multiply,
        "mulx" => arithmetic::multiply_quietly,
        "andn" | "bzhi" | "blsr" | "blsi" | "blsmsk" | "movbe" => bits::manipulate,
        "div" | "idiv" => arithmetic::divide,
        "xchg" | "xadd" => atomic::exchange,
        "cmpxchg" => atomic::compare_and_exchange,
        "shl" | "sal" | "shr" | "sar" | "rol" | "ror" | "shlx" | "shrx" | "sarx" | "rorx" => bits::shift,
        "shld" | "shrd" => bits::double_shift,
        "bt" | "bts" | "btr" | "btc" => bits::one_bit,
        "bswap" | "popcnt" | "tzcnt" | "lzcnt" | "bsf" | "bsr" => bits::count,
        _ if name.strip_prefix("set").or(name.strip_prefix("cmov")).and_then(condition).is_some() => {
            conditional
        }
        _ => return None,
    })
}

fn size(letter: &str) -> Option<Width> {
    match letter {
        "b" => Some(U8),
        "w" => Some(U16),
        "l" => Some(U32),
        "q" => Some(U64),
        _ => None,
    }
}

fn condition(code: &str) -> Option<Condition> {
    let (code, not) = code.strip_prefix('n').map_or((code, false), |code| (code, true));
    let (test, negated) = match code {
        "e" | "z" => (Test::Equal, false),
        "b" | "c" => (Test::Below, false),
        "ae" => (Test::Below, true),
        "be" => (Test::BelowOrEqual, false),
        "a" => (Test::BelowOrEqual, true),
        "l" | "lt" => (Test::Less, false),
        "ge" => (Test::Less, true),
        "le" => (Test::LessOrEqual, false),
        "g" | "gt" => (Test::LessOrEqual, true),
        "s" => (Test::Negative, false),
        "p" => (Test::Parity, false),
        "o" => (Test::Overflow, false),
        _ => return None,
    };
    Some(Condition { test, negated: negated ^ not })
}

fn transfer(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let width = operands.width();
    match (name, &operands.places[..]) {
        ("push", [source]) => source.read(e, U64).map(|value| push(e, value)),
        ("pop", [dst]) => {
            let value = pop(e);
            dst.write(e, value, U64)
        }
        ("lea", &[dst, Place::Memory { base, offset }]) => {
            let address = e.with(BinOp::Add, base, offset as u64);
            dst.write(e, address, width)
        }
        ("movnti", _) => Err(NON_TEMPORAL),
        ("mov" | "movabs", [dst, source]) => {
            let value = source.read(e, width)?;
            dst.write(e, value, width)
        }
        _ => Err(Problem::Expected("other operands")),
    }
}

fn widen(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let ([dst, source], from) = (operands.exactly()?, size(&name[4..]).unwrap_or(U32));
    let value = source.read(e, from)?;
    let value = e.extend(value, from, name.starts_with("movs"));
    dst.write(e, value, operands.width())
}

fn conditional(e: &mut Emitter, name: &str, operands: &Operands) -> Decoded<()> {
    let code = name.strip_prefix("set").or(name.strip_prefix("cmov"));
    let (holds, width) = (code.and_then(condition).ok_or(Problem::Unknown)?.value(e), operands.width());
    if name.starts_with("set") {
        // herd's Intel syntax has no byte registers, and sets a whole word.
        let [dst] = operands.exactly()?;
        return dst.write(e, holds, if operands.syntax == Syntax::X86Intel { width } else { U8 });
    }
    let [dst, source] = operands.exactly()?;
    let (then, otherwise) = (source.read(e, width)?, dst.read(e, width)?);
    let value = e.select(holds, then, otherwise);
    dst.write(e, value, width)
}

fn push(e: &mut Emitter, value: Operand) {
    e.store(Address::Pointer { base: RSP.into(), offset: -8 }, value, U64, Order::Relaxed);
    e.push(Op::Binary { dst: RSP, op: BinOp::Sub, lhs: RSP.into(), rhs: Const(8) });
}

fn pop(e: &mut Emitter) -> Operand {
    let value = e.load(Address::Pointer { base: RSP.into(), offset: 0 }, U64, Order::Relaxed);
    e.push(Op::Binary { dst: RSP, op: BinOp::Add, lhs: RSP.into(), rhs: Const(8) });
    value
}

fn control<'t>(e: &mut Emitter, name: &str, line: &Line<'t>, syntax: Syntax) -> Decoded<Flow<'t>> {
    match name {
        "jmp" | "jmpq" => target(e, line, syntax).map(Flow::Jump),
        "call" | "callq" => {
            let (next, target) = (e.return_address(), target(e, line, syntax)?);
            push(e, Const(next));
            Ok(Flow::Call(target))
        }
        "ret" | "retq" => line.exactly::<0>().map(|_| Flow::Return(pop(e))),
        "jrcxz" => {
            Ok(Flow::Branch { condition: e.is_zero(RCX.into()), target: e.target(line.exactly::<1>()?[0])? })
        }
        // Round to nearest, and no traps.
        "stmxcsr" => {
            let dst = Place::parse(e, line.exactly::<1>()?[0], syntax)?;
            dst.write(e, Const(0x1f80), U32).map(|()| Flow::Next)
        }
        "ud1" | "ud2" | "int3" => Ok(Flow::Trap),
        _ if let Some(holds) = name.strip_prefix('j').and_then(condition) => {
            Ok(Flow::Branch { condition: holds.value(e), target: e.target(line.exactly::<1>()?[0])? })
        }
        _ => implicit(e, name).map(|()| Flow::Next),
    }
}

fn target<'t>(e: &mut Emitter, line: &Line<'t>, syntax: Syntax) -> Decoded<Target<'t>> {
    let [text] = line.exactly()?;
    let Some(pointer) = text.strip_prefix('*') else { return e.target(text) };
    let address = Place::parse(e, pointer, syntax)?.read(e, U64)?;
    Ok(Target::Indirect(e.snapshot(address)))
}

/// The instructions whose operands, if any, do not matter.
fn implicit(e: &mut Emitter, name: &str) -> Decoded<()> {
    match name {
        "mfence" => e.push(Op::Fence(Fence::FULL)),
        // x86-TSO already keeps loads in order, and stores.
        "lfence" | "sfence" | "pause" | "endbr64" | "nop" | "nopw" | "nopl" | "nopq" | "vzeroupper"
        | "cld" => {}
        // Without a shadow stack it leaves its register alone.
        "rdsspq" => {}
        "cpuid" => identify(e),
        "rdtsc" | "rdtscp" => {
            let now = e.tick();
            let (low, high) = (e.cut(now, U32), e.with(BinOp::Shr, now, 32));
            e.set(RAX, low);
            e.set(RDX, high);
            if name == "rdtscp" {
                e.set(RCX, Const(0));
            }
        }
        "cmc" => {
            let inverse = e.is_zero(CARRY.into());
            e.set(CARRY, inverse);
        }
        _ if name.starts_with("prefetch") => {}
        "clc" | "stc" => e.set(CARRY, Const((name == "stc").into())),
        "leave" | "leaveq" => {
            e.set(RSP, RBP.into());
            let frame = pop(e);
            e.set(RBP, frame);
        }
        "cbtw" => return spread_sign(e, U8, RAX, U16),
        "cwtl" => return spread_sign(e, U16, RAX, U32),
        "cltq" => return spread_sign(e, U32, RAX, U64),
        "cwtd" => return spread_sign(e, U16, RDX, U16),
        "cltd" | "cdq" => return spread_sign(e, U32, RDX, U32),
        "cqto" => return spread_sign(e, U64, RDX, U64),
        "clflush" | "clflushopt" | "clwb" | "invlpg" | "wbinvd" | "syscall" | "int" | "iretq" | "hlt"
        | "wrmsr" | "rdmsr" => return Err(Problem::System),
        _ => return Err(Problem::Unknown),
    }
    Ok(())
}

/// `cpuid`, on a CPU with one leaf of features: those of every x86-64, and `cmpxchg16b`. It is a fence too.
fn identify(e: &mut Emitter) {
    e.push(Op::Fence(Fence::FULL));
    let leaf = e.cut(RAX.into(), U32);
    let (highest, features) = (e.is_zero(leaf), e.with(BinOp::Eq, leaf, 1));
    for (reg, bits) in [(RBX, 0), (RCX, 1 << 13), (RDX, 0x0780_8111)] {
        let value = e.with(BinOp::Mul, features, bits);
        e.set(reg, value);
    }
    e.set(RAX, highest);
}

/// Extends the accumulator's low `from` in place, or fills `rdx` with its sign.
fn spread_sign(e: &mut Emitter, from: Width, dst: Reg, width: Width) -> Decoded<()> {
    let value = e.sign_extend(RAX.into(), from);
    let value = e.with(BinOp::SignedShr, value, if dst == RDX { 63 } else { 0 });
    Place::Register(dst, width).write(e, value, width)
}
