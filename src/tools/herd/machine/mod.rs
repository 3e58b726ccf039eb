//! Threads as machine code, with the accesses, fences and dependencies of the mapped program.

mod aarch64;
mod code;
mod riscv64;
mod x86;

use std::collections::BTreeSet;

use itertools::Itertools;

use super::prepare::{failure_register, is_read_after};
use super::{Threads, WriteError, location_name, number, observed_registers};
use crate::base::table::Table;
use crate::program::Operand::Const;
use crate::program::{Address, BinOp, Fence, Instruction, Location, Op, Operand, Program, Reg, RmwOp, Width};
pub(super) use aarch64::Aarch64;
use code::{Code, Label};
pub(super) use riscv64::Riscv64;
pub(super) use x86::X86;

/// Constants below this fit in any instruction. The others are in registers from the start.
const SMALL: u64 = 2048;

/// How one instruction set spells each operation. A destination is never one of the sources. An
/// operation that it cannot spell gives none.
pub(super) trait Target: Sized {
    /// The registers that `code` leaves free for allocation.
    fn registers(code: &Code) -> Vec<Reg>;
    fn name(reg: Reg, width: Width) -> String;
    fn load_small(code: &mut Code, dst: Reg, value: u64);
    fn copy(code: &mut Code, dst: Reg, src: Reg);
    /// The result depends on both operands.
    fn binary(code: &mut Code, op: BinOp, dst: Reg, a: Operand, b: Operand) -> Option<()>;
    fn jump(code: &mut Code, target: Label);
    fn branch(code: &mut Code, comparison: BinOp, a: Operand, b: Operand, target: Label) -> Option<()>;
    fn fence(code: &mut Code, fence: Fence) -> Option<()>;
    /// A load, store or read-modify-write. `result` is none if nothing reads it.
    fn access(code: &mut Code, op: Op, place: Place, result: Option<Reg>) -> Option<()>;

    fn select(
        code: &mut Code,
        dst: Reg,
        condition: Operand,
        then: Operand,
        otherwise: Operand,
    ) -> Option<()> {
        let done = code.new_label();
        Self::set(code, dst, then);
        Self::branch(code, BinOp::Ne, condition, Const(0), done)?;
        Self::set(code, dst, otherwise);
        code.place(done);
        Some(())
    }

    fn set(code: &mut Code, dst: Reg, src: Operand) {
        match src {
            Const(value) if value < SMALL => Self::load_small(code, dst, value),
            _ => {
                let src = Self::held(code, src);
                Self::copy(code, dst, src);
            }
        }
    }

    /// A register with this value, which must not be written.
    fn held(code: &mut Code, operand: Operand) -> Reg {
        match operand {
            Operand::Reg(reg) => reg,
            Const(value) if value < SMALL => Self::copied(code, operand),
            Const(value) => code.preset(number(value)),
        }
    }

    fn copied(code: &mut Code, operand: Operand) -> Reg {
        let dst = code.fresh();
        Self::set(code, dst, operand);
        dst
    }

    fn computed(code: &mut Code, op: BinOp, a: Operand, b: Operand) -> Option<Operand> {
        if let (Const(a), Const(b)) = (a, b) {
            return Some(Const(op.apply(a, b)));
        }
        let dst = code.fresh();
        Self::binary(code, op, dst, a, b).map(|()| dst.into())
    }

    /// A register with the address of `place`.
    fn address(code: &mut Code, place: Place) -> Option<Reg> {
        let base = code.preset(location_name(place.location));
        let offset = Self::computed(code, BinOp::Shl, place.index, Const(place.location.width as u64))?;
        let address = if offset == Const(0) {
            base.into()
        } else {
            Self::computed(code, BinOp::Add, base.into(), offset)?
        };
        Some(Self::held(code, address))
    }
}

#[derive(Clone, Copy)]
pub(super) struct Place<'p> {
    location: &'p Location,
    index: Operand,
    /// For a weak compare-and-swap, the register that takes the status of its store-exclusive.
    failed: Option<Reg>,
}

/// The ends of a load-exclusive and store-exclusive loop.
struct Exclusive {
    status: Reg,
    /// Where a failed store-exclusive leads.
    retry: Label,
    done: Label,
}

impl Exclusive {
    /// A weak compare-and-swap does not try again.
    fn begin<T: Target>(code: &mut Code, failed: Option<Reg>) -> Exclusive {
        let done = code.new_label();
        let Some(status) = failed else {
            return Exclusive { status: code.fresh(), retry: code.label_here(), done };
        };
        T::set(code, status, Const(0));
        Exclusive { status, retry: done, done }
    }
}

fn small(operand: Operand) -> Option<u64> {
    if let Const(value @ ..SMALL) = operand { Some(value) } else { None }
}

fn is_comparison(op: BinOp) -> bool {
    matches!(op, BinOp::Eq | BinOp::Ne | BinOp::Lt | BinOp::Le | BinOp::Gt | BinOp::Ge)
}

pub(super) fn threads<T: Target>(program: &Program) -> Result<Threads, WriteError> {
    let (mut columns, mut initial, mut registers) = (Vec::new(), Vec::new(), Vec::new());
    for (index, thread) in program.threads.iter().enumerate() {
        let observed: BTreeSet<Reg> = program.observed_registers(index).collect();
        let source = Source { program, code: &thread.code, observed: &observed };
        let code = source
            .translate::<T>(thread.registers)
            .ok_or_else(|| WriteError::Operation(thread.name.clone()))?;
        let allocation = code
            .allocate(&observed, &T::registers(&code))
            .ok_or_else(|| WriteError::Registers(thread.name.clone()))?;
        let name =
            |reg: Reg| format!("{index}:{}", T::name(allocation[&reg], Width::U64).trim_start_matches('%'));
        let mut entries: Vec<String> =
            code.presets().map(|(value, reg)| format!("{}={value}", name(reg))).collect();
        // Only a type shows all 64 bits, and herd7 takes one entry for each register.
        let starts_preset =
            |reg: &Reg| code.presets().position(|(_, other)| allocation[&other] == allocation[reg]);
        for reg in &observed {
            match starts_preset(reg) {
                Some(entry) => entries[entry].insert_str(0, "uint64_t "),
                None => entries.push(format!("uint64_t {}", name(*reg))),
            }
        }
        initial.extend((!entries.is_empty()).then(|| entries.join("; ")));
        registers.extend(observed_registers(program, index).map(|(slot, reg)| (slot, name(reg))));
        let cells = code.cells(index, |reg, width| T::name(allocation[&reg], width));
        columns.push([vec![format!("P{index}")], cells].concat());
    }
    Ok(Threads { text: table(&columns), initial, registers })
}

fn table(columns: &[Vec<String>]) -> String {
    let row = |row: usize| {
        let cells = columns.iter().map(move |column| column.get(row).cloned().unwrap_or_default());
        Itertools::intersperse(cells, "|".to_owned()).chain([";".to_owned()])
    };
    let table = Table::new((0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(row)).gap(1);
    table.lines().iter().map(|line| format!(" {line}\n")).join("")
}

/// A thread of the program. The label of an instruction is its index.
struct Source<'p> {
    program: &'p Program,
    code: &'p [Instruction],
    observed: &'p BTreeSet<Reg>,
}

impl Source<'_> {
    fn translate<T: Target>(&self, registers: u32) -> Option<Code> {
        let end = self.code.len() as u32;
        let mut code = Code::new(registers.max(end + 1));
        let mut pc = 0;
        while pc < end {
            code.place(Label(pc));
            if let Some((op, a, b, target)) = self.comparison_and_branch(pc) {
                T::branch(&mut code, op, a, b, Label(target))?;
                pc += 1;
            } else {
                self.instruction::<T>(&mut code, pc)?;
            }
            pc += 1;
        }
        code.place(Label(end));
        Some(code)
    }

    /// A comparison at `pc` whose only use is the branch after it.
    fn comparison_and_branch(&self, pc: u32) -> Option<(BinOp, Operand, Operand, u32)> {
        let [first, second] = self.code.get(pc as usize..)?.first_chunk()?;
        let (Op::Binary { dst, op, lhs, rhs }, Op::Branch { condition, target }) = (first.op, second.op)
        else {
            return None;
        };
        let entered = self
            .code
            .iter()
            .any(|it| matches!(it.op, Op::Jump { target } | Op::Branch { target, .. } if target == pc + 1));
        let fused =
            is_comparison(op) && condition == dst.into() && !entered && !self.is_read_after(pc + 1, dst);
        fused.then_some((op, lhs, rhs, target))
    }

    fn is_read_after(&self, pc: u32, reg: Reg) -> bool {
        is_read_after(self.code, pc, reg, self.observed)
    }

    fn instruction<T: Target>(&self, code: &mut Code, pc: u32) -> Option<()> {
        let op = self.code[pc as usize].op;
        let wanted = op.destination().filter(|&dst| op.access().is_none() || self.is_read_after(pc, dst));
        let result = wanted.map(|dst| if op.sources().contains(&dst) { code.fresh() } else { dst });
        match (op, result) {
            (Op::Move { src, .. }, Some(dst)) => T::set(code, dst, src),
            (Op::Binary { op, lhs, rhs, .. }, Some(dst)) => T::binary(code, op, dst, lhs, rhs)?,
            (Op::Select { condition, then, otherwise, .. }, Some(dst)) => {
                T::select(code, dst, condition, then, otherwise)?
            }
            (Op::Jump { target }, _) => T::jump(code, Label(target)),
            (Op::Branch { condition, target }, _) => {
                T::branch(code, BinOp::Ne, condition, Const(0), Label(target))?
            }
            (Op::Spurious { .. }, _) => {}
            (Op::Fence(fence), _) => T::fence(code, fence)?,
            _ => {
                let (Address::Element { location, index }, _) = op.access()? else { return None };
                let location = &self.program.locations[location.index()];
                let failed = failure_register(self.code, pc as usize);
                T::access(code, op, Place { location, index, failed }, result)?;
            }
        }
        if let (Some(dst), Some(src)) = (wanted, result)
            && dst != src
        {
            T::copy(code, dst, src);
        }
        Some(())
    }
}

/// The operation that gives what a read-modify-write stores, for those that are not an exchange.
fn operation(op: RmwOp) -> Option<BinOp> {
    Some(match op {
        RmwOp::Add => BinOp::Add,
        RmwOp::Sub => BinOp::Sub,
        RmwOp::And => BinOp::And,
        RmwOp::Or => BinOp::Or,
        RmwOp::Xor => BinOp::Xor,
        _ => return None,
    })
}
