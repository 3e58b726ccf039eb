//! Removes arithmetic whose result nothing uses, such as most flags, and numbers the registers densely.

use rustc_hash::{FxHashMap, FxHashSet};

use super::operands;
use super::slots::FIRST_RESULT;
use crate::program::{Instruction, Op, Operand, Reg};

type Live = FxHashSet<Reg>;

/// The code, with the first result in `Reg(0)` and so on, and its number of registers.
pub(super) fn tidy(code: Vec<Instruction>, results: usize) -> (Vec<Instruction>, u32) {
    let results: Vec<Reg> = (FIRST_RESULT..).take(results).map(Reg).collect();
    let needed = needed(&code, &results);
    let (mut kept, mut moved) = (Vec::new(), Vec::new());
    for (instruction, needed) in code.into_iter().zip(needed) {
        moved.push(kept.len() as u32);
        kept.extend(needed.then_some(instruction));
    }
    moved.push(kept.len() as u32);
    retarget(&mut kept, &moved);
    let registers = renumber(&mut kept, &results);
    (kept, registers)
}

/// `moved` gives the new index for each old one.
pub(crate) fn retarget(code: &mut [Instruction], moved: &[u32]) {
    for instruction in code {
        if let Op::Jump { target } | Op::Branch { target, .. } = &mut instruction.op {
            *target = moved[*target as usize];
        }
    }
}

/// Which instructions have an effect, or compute something that one of those uses.
fn needed(code: &[Instruction], results: &[Reg]) -> Vec<bool> {
    let target = |op: &Op| match *op {
        Op::Jump { target } | Op::Branch { target, .. } => Some(target as usize),
        _ => None,
    };
    let mut at_targets: FxHashMap<usize, Live> =
        code.iter().filter_map(|instruction| Some((target(&instruction.op)?, Live::default()))).collect();
    at_targets.insert(code.len(), results.iter().copied().collect());
    let mut needed = vec![false; code.len()];
    let mut grew = true;
    while std::mem::take(&mut grew) {
        let mut live = at_targets[&code.len()].clone();
        for (pc, Instruction { op, .. }) in code.iter().enumerate().rev() {
            if matches!(op, Op::Jump { .. }) {
                live.clear();
            }
            live.extend(target(op).into_iter().flat_map(|target| &at_targets[&target]));
            let used = op.destination().is_some_and(|dst| live.remove(&dst));
            needed[pc] = used || !op.only_computes();
            if needed[pc] {
                live.extend(op.sources());
            }
            if let Some(known) = at_targets.get_mut(&pc).filter(|known| known.len() < live.len()) {
                known.clone_from(&live);
                grew = true;
            }
        }
    }
    needed
}

/// In order of appearance, so that threads with the same code get the same registers.
fn renumber(code: &mut [Instruction], results: &[Reg]) -> u32 {
    let mut numbers: FxHashMap<Reg, Reg> = results.iter().copied().zip((0..).map(Reg)).collect();
    for Instruction { op, .. } in code {
        for reg in op.sources().chain(op.destination()) {
            let fresh = Reg(numbers.len() as u32);
            numbers.entry(reg).or_insert(fresh);
        }
        let operand = |operand| if let Operand::Reg(reg) = operand { numbers[&reg].into() } else { operand };
        operands::rewrite(op, operand, |reg| numbers[&reg]);
    }
    numbers.len() as u32
}
