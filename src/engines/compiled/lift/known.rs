//! What is known of the registers and of private memory, at one point of a thread.

use std::collections::BTreeMap;

use crate::program::{BinOp, Op, Operand, Reg, Width};
use crate::translate::asm::REGISTERS;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Fact {
    Const(u64),
    /// This plus something unknown, as the address of an array's element is. It is only a hint: code
    /// that is made from it checks it when it runs.
    Near(u64),
    Unknown,
}

impl Fact {
    fn constant(self) -> Option<u64> {
        if let Fact::Const(value) = self { Some(value) } else { None }
    }

    /// Its known part.
    fn part(self) -> u64 {
        match self {
            Fact::Const(value) | Fact::Near(value) => value,
            Fact::Unknown => 0,
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Known {
    registers: Vec<Fact>,
    bytes: BTreeMap<u64, u8>,
    /// The words of memory that hold a [`Fact::Near`].
    hints: BTreeMap<u64, u64>,
    /// The constant in the latest unsigned comparison, which may be the bound of a table.
    pub compared: Option<u64>,
}

impl Known {
    pub(super) fn nothing() -> Known {
        let registers = vec![Fact::Unknown; REGISTERS as usize];
        Known { registers, bytes: BTreeMap::new(), hints: BTreeMap::new(), compared: None }
    }

    pub(super) fn fact(&self, operand: Operand) -> Fact {
        match operand {
            Operand::Const(value) => Fact::Const(value),
            Operand::Reg(reg) => self.registers[reg.index()],
        }
    }

    pub(super) fn value(&self, operand: Operand) -> Option<u64> {
        self.fact(operand).constant()
    }

    /// The operand as a constant, if it is one.
    pub(super) fn simplify(&self, operand: Operand) -> Operand {
        self.value(operand).map_or(operand, Operand::Const)
    }

    pub(super) fn set(&mut self, reg: Reg, fact: Fact) {
        self.registers[reg.index()] = fact;
    }

    /// Takes in an op that has been folded.
    pub(super) fn apply(&mut self, op: Op) {
        if let Op::Binary { op: BinOp::Lt | BinOp::Le | BinOp::Gt | BinOp::Ge, lhs, rhs, .. } = op {
            self.compared = self.value(lhs).or(self.value(rhs));
        }
        let fact = match op {
            Op::Move { src, .. } => self.fact(src),
            Op::Binary { op: op @ (BinOp::Add | BinOp::Sub), lhs, rhs, .. } => {
                Fact::Near(op.apply(self.fact(lhs).part(), self.fact(rhs).part()))
            }
            _ => Fact::Unknown,
        };
        op.destination().into_iter().for_each(|dst| self.set(dst, fact));
    }

    pub(super) fn read(&self, address: u64, width: Width) -> Fact {
        let byte = |index| Some(u64::from(*self.bytes.get(&(address + index))?) << (8 * index));
        let hint = || self.hints.get(&address).filter(|_| width == Width::U64).copied().map(Fact::Near);
        (0..width.bytes())
            .map(byte)
            .sum::<Option<u64>>()
            .map(Fact::Const)
            .or_else(hint)
            .unwrap_or(Fact::Unknown)
    }

    pub(super) fn write(&mut self, address: u64, width: Width, fact: Fact) {
        for index in 0..width.bytes() {
            match fact {
                Fact::Const(value) => self.bytes.insert(address + index, (value >> (8 * index)) as u8),
                Fact::Near(_) | Fact::Unknown => self.bytes.remove(&(address + index)),
            };
        }
        match fact {
            Fact::Near(hint) if width == Width::U64 => self.hints.insert(address, hint),
            _ => self.hints.remove(&address),
        };
    }

    /// Keeps only what `other` knows too, and says whether anything was forgotten.
    pub(super) fn meet(&mut self, other: &Known) -> bool {
        let before = self.bytes.len() + self.hints.len();
        self.bytes.retain(|address, byte| other.bytes.get(address) == Some(byte));
        self.hints.retain(|address, hint| other.hints.get(address) == Some(hint));
        let mut forgot = self.bytes.len() + self.hints.len() < before;
        for (mine, theirs) in self.registers.iter_mut().zip(&other.registers) {
            if mine != theirs {
                forgot |= std::mem::replace(mine, Fact::Unknown) != Fact::Unknown;
            }
        }
        forgot | (self.compared != other.compared && self.compared.take().is_some())
    }
}

/// Arithmetic on constants, as a move of its result. Anything else stays as it is.
pub(super) fn fold(op: Op) -> Op {
    use Operand::Const;
    match op {
        Op::Binary { dst, op, lhs: Const(lhs), rhs: Const(rhs) } => {
            Op::Move { dst, src: Const(op.apply(lhs, rhs)) }
        }
        Op::Ternary { dst, op, operands: [Const(a), Const(b), Const(c)] } => {
            Op::Move { dst, src: Const(op.apply([a, b, c])) }
        }
        Op::Extend { dst, src: Const(value), width, signed } => {
            Op::Move { dst, src: Const(width.extend(value, signed)) }
        }
        Op::Select { dst, condition: Const(condition), then, otherwise } => {
            Op::Move { dst, src: if condition == 0 { otherwise } else { then } }
        }
        _ => op,
    }
}
