//! From decoded columns to the code of each thread.
//!
//! The explorer has only direct jumps. So an indirect one compares its address with each that the test has
//! taken, which also gives it the control dependency that it has on a machine. A thread that has one gets a
//! copy of every column that it could jump into.

use std::collections::BTreeSet;

use itertools::Itertools;

use crate::program::{BinOp, Instruction, Op, Operand, Origin, Reg};
use crate::read::input::limits;
use crate::translate::asm;
use crate::translate::herd::symbols::Spot;

/// No decoder uses it.
const MATCHES: Reg = Reg(asm::REGISTERS);

/// One thread's column.
#[derive(Clone, Default)]
pub(super) struct Column {
    pub ops: Vec<Op>,
    pub steps: Vec<Step>,
}

/// One instruction of the file.
#[derive(Clone, Copy)]
pub(super) struct Step {
    /// How many of the column's ops are its own.
    pub ops: usize,
    pub exit: Exit,
    pub origin: Origin,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Exit {
    Next,
    Jump(Spot),
    Branch(Operand, Spot),
    Indirect(Operand),
}

pub(super) struct Linker<'a> {
    pub columns: &'a [Column],
    /// The labels that are values, and where calls return to.
    pub taken: &'a BTreeSet<Spot>,
    pub returns: &'a BTreeSet<Spot>,
}

impl Linker<'_> {
    /// None if it would be too long.
    pub(super) fn code(&self, thread: usize) -> Option<Vec<Instruction>> {
        let own = &self.columns[thread];
        let is_indirect = own.steps.iter().any(|step| matches!(step.exit, Exit::Indirect(_)));
        let others =
            self.taken.iter().map(|spot| spot.thread).filter(|&other| is_indirect && other != thread);
        let order = std::iter::once(thread).chain(others.dedup()).collect_vec();
        let targets =
            self.taken.union(self.returns).filter(|spot| order.contains(&spot.thread)).collect_vec();

        let mut code = Vec::with_capacity(own.ops.len() + 8);
        // Where each instruction starts, and the jumps that wait for one, or else for the end.
        let mut starts = Vec::with_capacity(own.steps.len() + 1);
        let mut jumps: Vec<(usize, Option<Spot>)> = Vec::new();
        for &included in &order {
            let column = &self.columns[included];
            let mut ops = column.ops.iter();
            for &Step { ops: count, exit, origin } in &column.steps {
                starts.push(code.len());
                let mut push = |op, to: Option<Spot>| {
                    jumps.extend(to.map(|to| (code.len(), Some(to))));
                    code.push(Instruction { op, origin });
                };
                ops.by_ref().take(count).for_each(|&op| push(op, None));
                match exit {
                    Exit::Next => {}
                    Exit::Jump(to) => push(Op::Jump { target: 0 }, Some(to)),
                    Exit::Branch(condition, to) => push(Op::Branch { condition, target: 0 }, Some(to)),
                    Exit::Indirect(lhs) => {
                        for &&to in &targets {
                            let rhs = Operand::Const(to.address());
                            push(Op::Binary { dst: MATCHES, op: BinOp::Eq, lhs, rhs }, None);
                            push(Op::Branch { condition: MATCHES.into(), target: 0 }, Some(to));
                        }
                        push(Op::Unsupported, None);
                    }
                }
                if code.len() > limits::EXPANDED_NODES {
                    return None;
                }
            }
            starts.push(code.len());
            // The end of any column ends the thread.
            if order.last() != Some(&included) {
                jumps.push((code.len(), None));
                code.push(Instruction { op: Op::Jump { target: 0 }, origin: Origin::default() });
            }
        }
        let start = |spot: Spot| {
            let earlier = order.iter().take_while(|&&included| included != spot.thread);
            starts
                [earlier.map(|&included| self.columns[included].steps.len() + 1).sum::<usize>() + spot.index]
        };
        let end = code.len();
        for (pc, to) in jumps {
            if let Op::Jump { target } | Op::Branch { target, .. } = &mut code[pc].op {
                *target = to.map_or(end, start) as u32;
            }
        }
        Some(code)
    }
}
