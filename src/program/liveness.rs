//! Which registers matter at each instruction, and which hold something that was read.

use std::collections::BTreeSet;

use super::{Program, Reg, Thread};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct RegSet(Vec<u64>);

impl RegSet {
    fn empty(thread: &Thread) -> RegSet {
        RegSet(vec![0; thread.registers.div_ceil(64) as usize])
    }

    fn set(&mut self, reg: Reg, member: bool) {
        let (word, bit) = (&mut self.0[reg.index() / 64], 1 << (reg.index() % 64));
        *word = if member { *word | bit } else { *word & !bit };
    }

    /// Says whether that added any.
    fn include(&mut self, other: &RegSet) -> bool {
        let grow = |(word, more): (&mut u64, &u64)| std::mem::replace(word, *word | more) != *word;
        self.0.iter_mut().zip(&other.0).map(grow).fold(false, |any, grew| any | grew)
    }

    pub(super) fn contains(&self, reg: Reg) -> bool {
        self.0[reg.index() / 64] >> (reg.index() % 64) & 1 == 1
    }

    pub(super) fn members(&self) -> Vec<Reg> {
        (0..self.0.len() as u32 * 64).map(Reg).filter(|reg| self.contains(*reg)).collect()
    }
}

/// Before each instruction, and at the end: the registers whose value can still reach an access, a check,
/// the outcome, or a branch that is not `ignored`. A count that only feeds itself is not among them.
pub(super) fn liveness(program: &Program, thread: usize, ignored: &BTreeSet<u32>) -> Vec<RegSet> {
    let code = &program.threads[thread].code;
    let mut now = RegSet::empty(&program.threads[thread]);
    let mut live = vec![now.clone(); code.len() + 1];
    for reg in program.observed_registers(thread) {
        live[code.len()].set(reg, true);
    }
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (pc, instruction) in code.iter().enumerate().rev() {
            let op = &instruction.op;
            now.0.fill(0);
            for next in op.successors(pc as u32) {
                now.include(&live[next as usize]);
            }
            let mut matters = !ignored.contains(&(pc as u32));
            for dst in op.destinations() {
                matters &= now.contains(dst) || !op.only_computes();
                now.set(dst, false);
            }
            op.sources().filter(|_| matters).for_each(|reg| now.set(reg, true));
            changed |= live[pc].include(&now);
        }
    }
    live
}

/// Before each instruction: the registers that may be computed from the result of an access.
pub(super) fn loaded(thread: &Thread) -> Vec<RegSet> {
    let mut loaded = vec![RegSet::empty(thread); thread.code.len() + 1];
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (instruction, pc) in thread.code.iter().zip(0..) {
            let (op, mut now) = (&instruction.op, loaded[pc as usize].clone());
            for dst in op.destinations() {
                now.set(dst, op.access().is_some() || op.sources().any(|reg| now.contains(reg)));
            }
            for next in op.successors(pc) {
                changed |= loaded[next as usize].include(&now);
            }
        }
    }
    loaded
}
