//! The constants in registers and in private memory, at one point of a thread.

use std::collections::BTreeMap;

use crate::asm::REGISTERS;
use crate::program::{Op, Operand, Reg, Width};

#[derive(Clone, Debug)]
pub(super) struct Known {
    registers: Vec<Option<u64>>,
    bytes: BTreeMap<u64, u8>,
}

impl Known {
    pub(super) fn nothing() -> Known {
        Known { registers: vec![None; REGISTERS as usize], bytes: BTreeMap::new() }
    }

    pub(super) fn value(&self, operand: Operand) -> Option<u64> {
        match operand {
            Operand::Const(value) => Some(value),
            Operand::Reg(reg) => self.registers[reg.index()],
        }
    }

    /// The operand as a constant, if it is one.
    pub(super) fn simplify(&self, operand: Operand) -> Operand {
        self.value(operand).map_or(operand, Operand::Const)
    }

    pub(super) fn set(&mut self, reg: Reg, value: Option<u64>) {
        self.registers[reg.index()] = value;
    }

    pub(super) fn read(&self, address: u64, width: Width) -> Option<u64> {
        let byte = |index| Some(u64::from(*self.bytes.get(&(address + index))?) << (8 * index));
        (0..width.bytes()).map(byte).sum()
    }

    pub(super) fn write(&mut self, address: u64, width: Width, value: Option<u64>) {
        for index in 0..width.bytes() {
            match value {
                Some(value) => self.bytes.insert(address + index, (value >> (8 * index)) as u8),
                None => self.bytes.remove(&(address + index)),
            };
        }
    }

    /// Keeps only what `other` knows too, and says whether anything was forgotten.
    pub(super) fn meet(&mut self, other: &Known) -> bool {
        let before = self.bytes.len();
        self.bytes.retain(|address, byte| other.bytes.get(address) == Some(byte));
        let mut forgot = self.bytes.len() < before;
        for (mine, theirs) in self.registers.iter_mut().zip(&other.registers) {
            if mine != theirs {
                forgot |= mine.take().is_some();
            }
        }
        forgot
    }
}

/// Arithmetic on constants, as a move of its result. Anything else stays as it is.
pub(super) fn fold(op: Op) -> Op {
    use Operand::Const;
    match op {
        Op::Binary { dst, op, lhs: Const(lhs), rhs: Const(rhs) } => {
            Op::Move { dst, src: Const(op.apply(lhs, rhs)) }
        }
        Op::Extend { dst, src: Const(value), width, signed } => {
            Op::Move { dst, src: Const(if signed { width.sign_extend(value) } else { width.cut(value) }) }
        }
        Op::Select { dst, condition: Const(condition), then, otherwise } => {
            Op::Move { dst, src: if condition == 0 { otherwise } else { then } }
        }
        _ => op,
    }
}
