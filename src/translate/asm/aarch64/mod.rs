//! A64: the integer instructions with their aliases, floating point and most of NEON.
//! `x0` to `x30` are registers 0 to 30, and `sp` is 31.

mod arithmetic;
mod atomic;
mod bitfield;
mod block;
mod hint;
mod memory;
mod operand;
mod quadword;
mod scalable;
mod status;
mod unordered;
mod vector;

use super::emitter::Emitter;
use super::text::{Line, Lower};
use super::{Convention, Decoded, Flow, Problem, Target};
use crate::program::Operand::Const;
use crate::program::{Accesses, BinOp, Fence, Op, Reg};
pub(super) use hint::signal;
use operand::{Gpr, condition, immediate};
pub(super) use operand::{register, register_name};

const LINK: Reg = Reg(30);

pub(super) const CONVENTION: Convention = Convention {
    stack_pointer: operand::SP,
    link: Some(LINK),
    global_pointer: None,
    arguments: &[Reg(0), Reg(1), Reg(2), Reg(3), Reg(4), Reg(5), Reg(6), Reg(7)],
    result: Reg(0),
    thread_pointer: Reg(33),
    float_arguments: super::lanes::ARGUMENTS,
};

pub(super) fn decode<'t>(e: &mut Emitter, line: &Line<'t>, has_lse2: bool) -> Decoded<Flow<'t>> {
    let name = line.mnemonic.as_str();
    if let Some(flow) = block::decode(e, name, line)? {
        return Ok(flow);
    }
    if (!has_lse2 && unordered::decode(e, name, line)?)
        || memory::decode(e, name, line, has_lse2)?
        || scalable::decode(e, name, line)?
        || vector::decode(e, name, line)?
        || arithmetic::decode(e, name, line)?
        || atomic::decode(e, name, line)?
        || bitfield::decode(e, name, line)?
        || hint::decode(e, line)?
        || status::decode(e, name, line)?
    {
        return Ok(Flow::Next);
    }
    match name {
        "dmb" | "dsb" => barrier(e, name, line)?,
        "isb" => e.push(Op::Fence(Fence::Isb)),
        "clrex" => e.push(Op::ClearExclusive),
        "mrs" => system_register(e, line)?,
        "brk" => return Ok(Flow::Trap),
        "udf" => return e.position().map(|_| Flow::Trap).or(Err(Problem::System)),
        "tlbi" | "dc" | "ic" | "at" | "sys" | "sysl" | "msr" | "svc" | "hvc" | "smc" | "eret" | "stg"
        | "stzg" | "st2g" | "stz2g" | "ldg" | "irg" => return Err(Problem::System),
        _ => return branch(e, name, line),
    }
    Ok(Flow::Next)
}

fn system_register(e: &mut Emitter, line: &Line) -> Decoded<()> {
    let [dst, register] = e.position().and(line.exactly()).or(Err(Problem::System))?;
    let value = match register {
        "tpidr_el0" => CONVENTION.thread_pointer.into(),
        "cntvct_el0" | "cntvctss_el0" => e.tick(),
        "cntfrq_el0" => Const(1_000_000_000),
        // Round to nearest, with no traps. No exception is recorded.
        "fpcr" | "fpsr" => Const(0),
        _ => return Err(Problem::System),
    };
    Gpr::parse(dst).map(|dst| dst.write(e, value))
}

fn barrier(e: &mut Emitter, name: &str, line: &Line) -> Decoded<()> {
    let [option] = line.exactly()?;
    let (before, after) = match Lower::of(option).as_str() {
        "sy" | "ish" | "osh" => (Accesses::All, Accesses::All),
        "ld" | "ishld" | "oshld" => (Accesses::Reads, Accesses::All),
        // Nothing at all starts before a `dsb` has completed.
        "st" | "ishst" | "oshst" if name == "dsb" => (Accesses::Writes, Accesses::All),
        "st" | "ishst" | "oshst" => (Accesses::Writes, Accesses::Writes),
        // No other core is in the non-shareable domain.
        "nsh" | "nshld" | "nshst" => return Ok(()),
        _ => return Err(Problem::Expected("an option such as `ish`, `ishld` or `ishst`")),
    };
    e.push(Op::Fence(Fence::Barrier { before, after }));
    Ok(())
}

fn branch<'t>(e: &mut Emitter, name: &str, line: &Line<'t>) -> Decoded<Flow<'t>> {
    let (value, target) = match name {
        "b" => return Ok(Flow::Jump(e.target(line.exactly::<1>()?[0])?)),
        "bl" | "blr" | "br" | "ret" | "retaa" | "retab" => return call_or_return(e, name, line),
        "cbz" | "cbnz" => {
            let [source, target] = line.exactly()?;
            (Gpr::parse(source)?.zero_extended(e), target)
        }
        "tbz" | "tbnz" => {
            let [source, bit, target] = line.exactly()?;
            (e.with(BinOp::And, Gpr::parse(source)?.value(), 1 << (immediate(bit)? % 64)), target)
        }
        _ => {
            let code = ["bc.", "b.", "b"]
                .iter()
                .find_map(|start| name.strip_prefix(start))
                .ok_or(Problem::Unknown)?;
            let holds = condition(code).or(Err(Problem::Unknown))?;
            (holds.value(e), line.exactly::<1>()?[0])
        }
    };
    let condition = if matches!(name, "cbz" | "tbz") { e.is_zero(value) } else { value };
    Ok(Flow::Branch { condition, target: e.target(target)? })
}

fn call_or_return<'t>(e: &mut Emitter, name: &str, line: &Line<'t>) -> Decoded<Flow<'t>> {
    if name.starts_with("ret") {
        let to = line.operands.first().map_or(Ok(LINK.into()), |to| Gpr::parse(to).map(Gpr::value));
        return to.map(Flow::Return);
    }
    let [to] = line.exactly()?;
    let target = match name {
        "bl" => e.target(to)?,
        _ => Target::Indirect(e.snapshot(Gpr::parse(to)?.value())),
    };
    if name == "br" {
        return Ok(Flow::Jump(target));
    }
    let next = e.return_address();
    e.set(LINK, Const(next));
    Ok(Flow::Call(target))
}
