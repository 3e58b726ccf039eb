//! x86's operands in either syntax, with the destination first.

use smallvec::SmallVec;

use crate::program::Operand::Const;
use crate::program::{Address, BinOp, Operand, Order, Reg, Width};
use crate::translate::asm::emitter::Emitter;
use crate::translate::asm::text::{Line, Lower, integer, number, numbered, parts};
use crate::translate::asm::{Decoded, Problem, Syntax, lanes};

pub(super) const RAX: Reg = Reg(0);
pub(super) const RCX: Reg = Reg(1);
pub(super) const RDX: Reg = Reg(2);
pub(super) const RBX: Reg = Reg(3);
pub(super) const RSP: Reg = Reg(4);
pub(super) const RBP: Reg = Reg(5);
pub(super) const RSI: Reg = Reg(6);
pub(super) const RDI: Reg = Reg(7);
/// The base of `fs`.
pub(super) const FS: Reg = Reg(16);

/// By width, and then by number.
#[rustfmt::skip]
const NAMES: [(Width, [&str; 16]); 4] = [
    (Width::U32, ["eax", "ecx", "edx", "ebx", "esp", "ebp", "esi", "edi", "r8d", "r9d", "r10d", "r11d", "r12d", "r13d", "r14d", "r15d"]),
    (Width::U64, ["rax", "rcx", "rdx", "rbx", "rsp", "rbp", "rsi", "rdi", "r8", "r9", "r10", "r11", "r12", "r13", "r14", "r15"]),
    (Width::U16, ["ax", "cx", "dx", "bx", "sp", "bp", "si", "di", "r8w", "r9w", "r10w", "r11w", "r12w", "r13w", "r14w", "r15w"]),
    (Width::U8, ["al", "cl", "dl", "bl", "spl", "bpl", "sil", "dil", "r8b", "r9b", "r10b", "r11b", "r12b", "r13b", "r14b", "r15b"]),
];

pub(in crate::translate::asm) fn register(name: &str) -> Option<(Reg, Width)> {
    let name = name.strip_prefix('%').unwrap_or(name);
    NAMES.iter().find_map(|(width, names)| {
        let number = names.iter().position(|known| known.eq_ignore_ascii_case(name))?;
        Some((Reg(number as u32), *width))
    })
}

pub(crate) fn register_name(reg: Reg, width: Width) -> &'static str {
    NAMES.iter().find(|(known, _)| *known == width).map_or("", |(_, names)| names[reg.index()])
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Place {
    Register(Reg, Width),
    /// `ah` and its kin.
    SecondByte(Reg),
    Vector([Reg; 2]),
    Memory {
        base: Operand,
        offset: i64,
    },
    Immediate(u64),
}

impl Place {
    pub(super) fn parse(e: &mut Emitter, text: &str, syntax: Syntax) -> Decoded<Place> {
        if let Some(value) = text.strip_prefix('$') {
            return e.symbol(value).map_or_else(|| number(value), Ok).map(Place::Immediate);
        }
        if let Some(within) = text.strip_prefix("%fs:").filter(|within| !within.contains(':')) {
            return e.position().and_then(|_| Place::thread_local(e, within, syntax));
        }
        if text.contains(':') {
            return Err(Problem::NotModelled("it uses a segment register"));
        }
        if text.ends_with([')', ']']) {
            return Place::memory(e, text, syntax);
        }
        match integer(text) {
            Some(address) if e.position().is_ok() => Ok(Place::Memory { base: Const(address), offset: 0 }),
            Some(value) => Ok(Place::Immediate(value)),
            None => Place::named(text).ok_or(Problem::Expected("a register, a constant or an address")),
        }
    }

    fn thread_local(e: &mut Emitter, text: &str, syntax: Syntax) -> Decoded<Place> {
        match Place::parse(e, text, syntax)? {
            // The thread pointer points at itself.
            Place::Memory { base: Const(0 | 0x10), offset: 0 } => Ok(Place::Register(FS, Width::U64)),
            // The stack protector's canary, which is the same whenever it is read.
            Place::Memory { base: Const(0x28), offset: 0 } => Ok(Place::Immediate(0)),
            Place::Memory { base: Const(at), offset } => {
                Ok(Place::Memory { base: FS.into(), offset: offset.wrapping_add_unsigned(at) })
            }
            Place::Memory { base, offset } => {
                Ok(Place::Memory { base: e.binary(BinOp::Add, FS.into(), base), offset })
            }
            _ => Err(Problem::Expected("an address")),
        }
    }

    fn named(text: &str) -> Option<Place> {
        register(text).map(|(reg, width)| Place::Register(reg, width)).or_else(|| {
            let name = Lower::of(text.strip_prefix('%').unwrap_or(text));
            match ["ah", "ch", "dh", "bh"].iter().position(|&known| known == name.as_str()) {
                Some(number) => Some(Place::SecondByte(Reg(number as u32))),
                None => {
                    Some(Place::Vector(lanes::register(numbered(name.as_str().strip_prefix("xmm")?, 0, 16)?)))
                }
            }
        })
    }

    /// `8(%rax,%rbx,4)`, `0x10(%rip)`, `(x)`, `[x]` or `[EAX]`.
    fn memory(e: &mut Emitter, text: &str, syntax: Syntax) -> Decoded<Place> {
        const EXPECTED: Problem = Problem::Expected("an address like `(x)` or `[x]`");
        let (before, inside) = text[..text.len() - 1].split_once(['(', '[']).ok_or(EXPECTED)?;
        let named = e.symbol(before);
        let offset = if before.is_empty() { 0 } else { named.map_or_else(|| number(before), Ok)? };
        let term = |e: &mut Emitter, text: &str| match text {
            "" | "%riz" => Ok(Const(0)),
            "%rip" if named.is_some() => Ok(Const(0)),
            "%rip" => e.position().map(|(_, next)| Const(next)),
            _ => match register(text).filter(|&(_, width)| text.starts_with('%') || width >= Width::U32) {
                Some((reg, _)) if syntax == Syntax::X86Intel => Ok(reg.into()),
                Some((reg, width)) => Ok(e.cut(reg.into(), width)),
                None => e.symbol(text).or_else(|| integer(text)).map(Const).ok_or(EXPECTED),
            },
        };
        let (base, index, scale) = match parts(inside)[..] {
            [base] => (base, "", 1),
            [base, index] => (base, index, 1),
            [base, index, scale] => (base, index, number(scale)?),
            _ => return Err(EXPECTED),
        };
        let (base, index) = (term(e, base)?, term(e, index)?);
        let index = if scale == 1 { index } else { e.with(BinOp::Mul, index, scale) };
        Ok(Place::Memory { base: e.binary(BinOp::Add, base, index), offset: offset as i64 })
    }

    pub(super) fn address(self) -> Option<Address> {
        match self {
            Place::Memory { base, offset } => Some(Address::Pointer { base, offset }),
            _ => None,
        }
    }

    /// Right in `width`. The bits above may hold anything.
    pub(super) fn read(self, e: &mut Emitter, width: Width) -> Decoded<Operand> {
        Ok(match self {
            Place::Register(reg, _) => reg.into(),
            Place::SecondByte(reg) => e.with(BinOp::Shr, reg.into(), 8),
            Place::Vector([low, _]) => low.into(),
            Place::Memory { base, offset } => {
                e.load(Address::Pointer { base, offset }, width, Order::Relaxed)
            }
            Place::Immediate(value) => Const(value),
        })
    }

    /// Writes `value`, which is not used again. Four bytes clear the rest of a register, and fewer do not.
    pub(super) fn write(self, e: &mut Emitter, value: Operand, width: Width) -> Decoded<()> {
        let (reg, value) = match self {
            Place::Register(reg, _) if width >= Width::U32 => (reg, e.cut(value, width)),
            Place::Register(reg, _) => (reg, e.insert(reg.into(), value, 0, width.bits())),
            Place::SecondByte(reg) => (reg, e.insert(reg.into(), value, 8, 8)),
            Place::Memory { base, offset } => {
                e.store(Address::Pointer { base, offset }, value, width, Order::Relaxed);
                return Ok(());
            }
            Place::Vector(_) | Place::Immediate(_) => {
                return Err(Problem::Expected("a register or memory to write"));
            }
        };
        e.set_last(reg, value);
        Ok(())
    }

    /// Writes a register unless `condition` is 0. Then all of it stays, its upper half too.
    pub(super) fn write_if(
        self,
        e: &mut Emitter,
        condition: Operand,
        value: Operand,
        width: Width,
    ) -> Decoded<()> {
        let (Place::Register(reg, _) | Place::SecondByte(reg)) = self else {
            return Err(Problem::Expected("a register"));
        };
        let before = e.snapshot(reg.into());
        self.write(e, value, width)?;
        let after = e.select(condition, reg.into(), before);
        e.set_last(reg, after);
        Ok(())
    }

    pub(super) fn width(self) -> Option<Width> {
        match self {
            Place::Register(_, width) => Some(width),
            Place::SecondByte(_) => Some(Width::U8),
            _ => None,
        }
    }
}

pub(super) struct Operands {
    pub places: SmallVec<[Place; 4]>,
    pub locked: bool,
    pub syntax: Syntax,
    /// The size that the mnemonic ends in.
    size: Option<Width>,
}

impl Operands {
    pub(super) fn parse(
        e: &mut Emitter,
        line: &Line,
        syntax: Syntax,
        size: Option<Width>,
    ) -> Decoded<Operands> {
        let mut places: SmallVec<_> =
            line.operands.iter().map(|text| Place::parse(e, text, syntax)).collect::<Decoded<_>>()?;
        if syntax == Syntax::X86Att {
            places.reverse();
        }
        Ok(Operands { places, locked: line.locked, syntax, size })
    }

    /// The mnemonic's size, or else the first register's, or else four bytes.
    pub(super) fn width(&self) -> Width {
        self.size.or_else(|| self.places.iter().find_map(|place| place.width())).unwrap_or(Width::U32)
    }

    pub(super) fn exactly<const N: usize>(&self) -> Decoded<[Place; N]> {
        self.places[..].try_into().map_err(|_| Problem::operands(N))
    }
}
