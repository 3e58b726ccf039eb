//! One decoder per instruction set, for herd files and disassembly.
//!
//! [`decode`] turns the text of one instruction into [`Op`]s and a [`Flow`]. The ops have the
//! dependencies that the architecture gives the instruction, and never jump. They use the fixed
//! register numbers of their instruction set's module, and the [`SCRATCH`] registers, which hold
//! nothing from one instruction to the next.

mod aarch64;
mod emitter;
mod flags;
mod lanes;
mod progress;
mod raw;
mod riscv64;
#[cfg(test)]
mod tests;
mod text;
mod tidy;
mod x86;

use std::ops::Range;

use crate::base::arch::Isa;
use crate::program::{Op, Operand, Reg, Width};
use emitter::Emitter;
pub(crate) use progress::{Breach, unpromised};
pub(crate) use raw::Raw;
pub(crate) use riscv64::vector_setting;
use text::Line;
pub(crate) use text::{integer, readable};
pub(crate) use x86::register_name as x86_register_name;

/// Every register that a decoder uses is below this.
pub(crate) const REGISTERS: u32 = 256;
pub(crate) const SCRATCH: Range<u32> = 128..REGISTERS;

/// A way to write instructions. Case does not matter, but in labels and symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Syntax {
    Aarch64,
    Riscv64,
    /// x86-64 in AT&T syntax.
    X86Att,
    /// 32-bit x86 as herd writes it: `MOV [x],$1`.
    X86Intel,
}

impl Syntax {
    /// What GNU objdump prints.
    pub(crate) fn of(isa: Isa) -> Syntax {
        match isa {
            Isa::Aarch64 => Syntax::Aarch64,
            Isa::Riscv64 => Syntax::Riscv64,
            Isa::X86_64 => Syntax::X86Att,
        }
    }

    fn isa(self) -> Isa {
        match self {
            Syntax::Aarch64 => Isa::Aarch64,
            Syntax::Riscv64 => Isa::Riscv64,
            Syntax::X86Att | Syntax::X86Intel => Isa::X86_64,
        }
    }
}

/// Where an instruction is.
pub(crate) enum Site<'a> {
    /// In a binary. The text is all that objdump prints after the address, comments included.
    Binary { address: u64, next: u64 },
    /// In a herd file, where targets are labels.
    Source(&'a mut dyn Names),
}

/// The addresses that an instruction of a herd file can ask for.
pub(crate) trait Names {
    /// Of a location, or of a label of the thread.
    fn address_of(&mut self, name: &str) -> u64;
    /// Of a label of the thread, if it has that one.
    fn label(&mut self, name: &str) -> Option<u64>;
    /// Of the next instruction, to which a call returns.
    fn next(&mut self) -> u64;
}

/// What an instruction means beyond what its text says.
#[derive(Clone, Copy, Default)]
pub(crate) struct Context {
    /// The machine has Arm's LSE2, so an aligned pair of 64-bit registers is one access.
    pub has_lse2: bool,
    /// What RISC-V's last `vsetivli` asked for.
    pub vectors: Option<VectorSetting>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct VectorSetting {
    lane: Width,
    count: u32,
    /// How many elements a group of registers holds.
    most: u32,
}

/// An instruction that bears on when a thread wakes. Its only op is a fence, which marks its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Signal {
    /// `wfe` sleeps until the event register is set, and clears it.
    Wait,
    /// `sev` sets every core's event register.
    Send,
    /// `sevl` sets this core's.
    SendLocal,
    /// `dsb` completes accesses. Nothing else keeps a `sev` from overtaking a store.
    Drain,
    /// `wrs.nto` sleeps for as long as the thread has a reservation.
    WaitWhileReserved,
}

/// Where control goes after an instruction's ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Flow<'t> {
    Next,
    Jump(Target<'t>),
    /// Taken if `condition` is not 0.
    Branch {
        condition: Operand,
        target: Target<'t>,
    },
    /// The ops have put the return address in the link register, or pushed it.
    Call(Target<'t>),
    /// To this address, which the ops have popped on x86.
    Return(Operand),
    /// `brk`, `ebreak`, `ud2` and their kin, which end the process.
    Trap,
}

impl Flow<'_> {
    /// The value that decides it.
    fn operand_mut(&mut self) -> Option<&mut Operand> {
        match self {
            Flow::Branch { condition: operand, .. }
            | Flow::Return(operand)
            | Flow::Jump(Target::Indirect(operand))
            | Flow::Call(Target::Indirect(operand)) => Some(operand),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Target<'t> {
    /// Only at a [`Site::Source`].
    Label(&'t str),
    /// Only at a [`Site::Binary`].
    Address(u64),
    /// The address is this value, after the ops.
    Indirect(Operand),
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum DecodeError {
    #[error("unknown instruction `{mnemonic}`")]
    Unknown { mnemonic: String },
    #[error("`{mnemonic}` is a system-level instruction, and only user-level code is modelled")]
    System { mnemonic: String },
    #[error("`{mnemonic}` is not modelled: {why}")]
    NotModelled { mnemonic: String, why: &'static str },
    #[error("`{mnemonic}` needs {expected} here")]
    Operand { mnemonic: String, expected: &'static str },
}

/// A [`DecodeError`] that does not yet name its instruction.
#[derive(Clone, Copy, Debug)]
enum Problem {
    Unknown,
    System,
    NotModelled(&'static str),
    Expected(&'static str),
}

impl Problem {
    fn operands(count: usize) -> Problem {
        Problem::Expected(
            ["no operand", "one operand", "two operands", "three operands", "four operands"][count],
        )
    }
}

type Decoded<T> = Result<T, Problem>;

/// Appends what the instruction does to `ops`. After an error, `ops` is as it was.
pub(crate) fn decode<'t>(
    syntax: Syntax,
    text: &'t str,
    site: Site<'_>,
    ops: &mut Vec<Op>,
) -> Result<Flow<'t>, DecodeError> {
    decode_in(Context::default(), syntax, text, site, ops)
}

pub(crate) fn decode_in<'t>(
    context: Context,
    syntax: Syntax,
    text: &'t str,
    site: Site<'_>,
    ops: &mut Vec<Op>,
) -> Result<Flow<'t>, DecodeError> {
    decode_with(syntax, text, site, ops, |emitter, line| match syntax {
        Syntax::Aarch64 => aarch64::decode(emitter, line, context.has_lse2),
        Syntax::Riscv64 => riscv64::decode(emitter, line, context.vectors),
        Syntax::X86Att | Syntax::X86Intel => x86::decode(emitter, line, syntax),
    })
}

/// One turn of an x86 instruction with a `rep` prefix, which branches to the byte after its own address for
/// that. `site` is that byte. None for any other instruction.
pub(crate) fn decode_turn<'t>(text: &'t str, site: Site<'_>, ops: &mut Vec<Op>) -> Option<Flow<'t>> {
    decode_with(Syntax::X86Att, text, site, ops, x86::turn).ok()
}

fn decode_with<'t>(
    syntax: Syntax,
    text: &'t str,
    site: Site<'_>,
    ops: &mut Vec<Op>,
    decoder: impl FnOnce(&mut Emitter, &Line<'t>) -> Decoded<Flow<'t>>,
) -> Result<Flow<'t>, DecodeError> {
    let start = ops.len();
    let line = Line::split(syntax, text, &site);
    let mut flow = decoder(&mut Emitter::new(ops, syntax.isa(), site), &line);
    if let Ok(flow) = &mut flow {
        tidy::tidy(ops, start, flow.operand_mut());
    }
    flow.map_err(|problem| {
        ops.truncate(start);
        let mnemonic = line.written.to_owned();
        match problem {
            Problem::Unknown => DecodeError::Unknown { mnemonic },
            Problem::System => DecodeError::System { mnemonic },
            Problem::NotModelled(why) => DecodeError::NotModelled { mnemonic, why },
            Problem::Expected(expected) => DecodeError::Operand { mnemonic, expected },
        }
    })
}

/// What an instruction of a binary has to do with sleeping, if anything.
pub(crate) fn signal(isa: Isa, text: &str) -> Option<Signal> {
    let line = Line::split(Syntax::of(isa), text, &Site::Binary { address: 0, next: 0 });
    match isa {
        Isa::Aarch64 => aarch64::signal(&line),
        Isa::Riscv64 => (line.mnemonic.as_str() == "wrs.nto").then_some(Signal::WaitWhileReserved),
        Isa::X86_64 => None,
    }
}

/// The general register with this name, and how much of it the name covers. A zero register has a
/// number too, which no instruction reads or writes.
pub(crate) fn register(syntax: Syntax, name: &str) -> Option<(Reg, Width)> {
    match syntax {
        Syntax::Aarch64 => aarch64::register(name),
        Syntax::Riscv64 => riscv64::register(name).map(|reg| (reg, Width::U64)),
        Syntax::X86Att | Syntax::X86Intel => x86::register(name),
    }
}

/// The register that is not 0 when all the condition flags are clear, with its value.
pub(crate) fn clear_flags(syntax: Syntax) -> Option<(Reg, u64)> {
    (syntax == Syntax::Aarch64).then_some((flags::CARRY, 1))
}

/// The name that herd7 prints for a general register.
pub(crate) fn register_name(syntax: Syntax, reg: Reg) -> String {
    match syntax {
        Syntax::Aarch64 => aarch64::register_name(reg),
        Syntax::Riscv64 => format!("x{}", reg.0),
        Syntax::X86Att => x86::register_name(reg, Width::U64).to_owned(),
        Syntax::X86Intel => x86::register_name(reg, Width::U32).to_ascii_uppercase(),
    }
}

/// The registers of the C calling convention.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Convention {
    pub stack_pointer: Reg,
    /// None where a call pushes the return address.
    pub link: Option<Reg>,
    /// It holds the symbol `__global_pointer$`.
    pub global_pointer: Option<Reg>,
    pub arguments: &'static [Reg],
    pub result: Reg,
    /// `tpidr_el0`, `tp`, or the base of `fs`.
    pub thread_pointer: Reg,
    /// The low 64 bits of each. The first is the result too.
    pub float_arguments: &'static [Reg],
}

pub(crate) fn convention(isa: Isa) -> Convention {
    match isa {
        Isa::Aarch64 => aarch64::CONVENTION,
        Isa::Riscv64 => riscv64::CONVENTION,
        Isa::X86_64 => x86::CONVENTION,
    }
}
