//! Proves that a delay loop ends, whatever its registers hold when it starts.
//!
//! A register that goes up or down by one in each turn takes every value in time. So the loop ends if it
//! leaves on some value of that register.

use rustc_hash::FxHashMap;

use super::flow::reach;
use super::{BinOp, Instruction, Op, Operand, Reg, Width};

/// Whether every path from an instruction in `inside` leaves it. When in doubt, no.
pub(super) fn always_ends(code: &[Instruction], inside: &[u32]) -> bool {
    let successors = |pc: u32| code[pc as usize].op.successors(pc);
    let leads_to = |from: u32, to: u32| reach(code, [from], |pc| inside.contains(&pc)).contains(&to);
    let mut done = Vec::new();
    for &start in inside {
        let (mut cycle, mut pc) = (Vec::new(), start);
        while !done.contains(&pc) {
            done.push(pc);
            let mut staying = successors(pc).filter(|next| leads_to(*next, start));
            let Some(next) = staying.next() else { break };
            if staying.any(|other| other != next) {
                return false;
            }
            let can_leave = successors(pc).any(|other| other != next);
            cycle.push(Step { op: code[pc as usize].op, leaves_if: can_leave.then_some(next == pc + 1) });
            pc = next;
        }
        let mut counters = cycle.iter().flat_map(|step| step.op.destinations());
        if !cycle.is_empty() && !counters.any(|counter| counts_to_an_exit(&cycle, counter)) {
            return false;
        }
    }
    true
}

/// An instruction of a loop that has one way round.
struct Step {
    op: Op,
    /// For a branch with a way out, whether its condition holds when it takes that.
    leaves_if: Option<bool>,
}

/// The values that a register may have.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extent {
    Whole,
    /// A 32-bit value, extended.
    Narrow {
        signed: bool,
    },
    Unknown,
}

/// How a value changes from turn to turn.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Course {
    Constant(u64),
    Fixed(Extent),
    /// Its low 32 bits are the counter's plus `offset`, and it takes every value of its extent.
    Counting {
        offset: u64,
        extent: Extent,
    },
    /// It has each of these values in some turn.
    Takes([u64; 2]),
    Unknown,
}

fn counts_to_an_exit(cycle: &[Step], counter: Reg) -> bool {
    let assigned = cycle.iter().flat_map(|step| step.op.destinations());
    let mut registers: FxHashMap<Reg, Course> = assigned.map(|reg| (reg, Course::Unknown)).collect();
    registers.insert(counter, Course::Counting { offset: 0, extent: Extent::Whole });
    // The first lap finds the step, and whether the counter is cut to 32 bits on the way. The second
    // carries that to the other registers.
    lap(cycle, &mut registers);
    let steps_by_one = match registers[&counter] {
        Course::Counting { offset, extent: Extent::Whole } => matches!(offset, 1 | u64::MAX),
        Course::Counting { offset, .. } => matches!(offset as u32, 1 | u32::MAX),
        _ => false,
    };
    registers
        .iter_mut()
        .filter(|(reg, _)| **reg != counter)
        .for_each(|(_, course)| *course = Course::Unknown);
    lap(cycle, &mut registers);
    steps_by_one && lap(cycle, &mut registers)
}

/// Goes round once, and says whether a branch on the way is sure to leave in some turn.
fn lap(cycle: &[Step], registers: &mut FxHashMap<Reg, Course>) -> bool {
    let mut leaves = false;
    for step in cycle {
        let get = |operand| match operand {
            Operand::Const(value) => Course::Constant(value),
            Operand::Reg(reg) => registers.get(&reg).copied().unwrap_or(Course::Fixed(Extent::Whole)),
        };
        let result = match step.op {
            Op::Move { src, .. } | Op::Extend { src, width: Width::U64, .. } => get(src),
            Op::Binary { op, lhs, rhs, .. } => binary(op, get(lhs), get(rhs)),
            Op::Extend { src, width, signed, .. } => extend(get(src), width, signed),
            Op::Branch { condition, .. } => {
                if let Course::Takes(values) = binary(BinOp::Ne, get(condition), Course::Constant(0)) {
                    leaves |= step.leaves_if.is_some_and(|holds| values.contains(&u64::from(holds)));
                }
                continue;
            }
            _ => Course::Unknown,
        };
        registers.extend(step.op.destinations().map(|dst| (dst, result)));
    }
    leaves
}

fn extend(value: Course, width: Width, signed: bool) -> Course {
    let extent = Extent::Narrow { signed };
    match (value, width) {
        (Course::Constant(value), _) => Course::Constant(width.extend(value, signed)),
        (Course::Takes(values), _) => Course::Takes(values.map(|value| width.extend(value, signed))),
        (Course::Fixed(_), Width::U32) => Course::Fixed(extent),
        (Course::Counting { offset, .. }, Width::U32) => Course::Counting { offset, extent },
        _ => Course::Unknown,
    }
}

fn binary(op: BinOp, lhs: Course, rhs: Course) -> Course {
    use Course::{Constant, Counting, Fixed, Takes};
    let covers = |extent, value: u64| extent == Extent::Whole || extent != Extent::Unknown && value < 1 << 30;
    match (lhs, rhs) {
        (Constant(a), Constant(b)) => Constant(op.apply(a, b)),
        (Takes(values), Constant(b)) => Takes(values.map(|a| op.apply(a, b))),
        (Constant(a), Takes(values)) => Takes(values.map(|b| op.apply(a, b))),
        (Counting { offset, extent }, Constant(step)) if matches!(op, BinOp::Add | BinOp::Sub) => Counting {
            offset: op.apply(offset, step),
            extent: if extent == Extent::Whole { extent } else { Extent::Unknown },
        },
        (Counting { extent, .. }, Constant(b)) if covers(extent, b) => {
            Takes([b, b.wrapping_add(1)].map(|a| op.apply(a, b)))
        }
        (Constant(a), Counting { extent, .. }) if covers(extent, a) => {
            Takes([a, a.wrapping_add(1)].map(|b| op.apply(a, b)))
        }
        (Counting { extent, .. }, Fixed(bound)) | (Fixed(bound), Counting { extent, .. })
            if compares(op) && (extent == Extent::Whole || extent == bound) =>
        {
            Takes([op.apply(0, 0); 2])
        }
        _ => Course::Unknown,
    }
}

/// Whether `op` gives the same for any two equal values.
fn compares(op: BinOp) -> bool {
    use BinOp::{Eq, Ge, Gt, Le, Lt, Ne, SignedLe, SignedLt, Sub, Xor};
    matches!(op, Eq | Ne | Lt | Le | Gt | Ge | SignedLt | SignedLe | Sub | Xor)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::program::Origin;

    const COUNT: Reg = Reg(0);
    const COPY: Reg = Reg(1);
    const TEST: Reg = Reg(2);

    /// For a loop that runs `body` until `tested` equals `end`.
    fn ends(body: &[Op], tested: Reg, end: u64) -> bool {
        let differs = Op::Binary { dst: TEST, op: BinOp::Ne, lhs: tested.into(), rhs: Operand::Const(end) };
        let ops = body.iter().copied().chain([differs, Op::Branch { condition: TEST.into(), target: 0 }]);
        let code: Vec<_> = ops.map(|op| Instruction { op, origin: Origin::default() }).collect();
        always_ends(&code, &(0..code.len() as u32).collect::<Vec<_>>())
    }

    #[test]
    fn a_count_must_be_able_to_reach_its_end() {
        let add =
            |step| Op::Binary { dst: COUNT, op: BinOp::Add, lhs: COUNT.into(), rhs: Operand::Const(step) };
        let cut = Op::Extend { dst: COUNT, src: COUNT.into(), width: Width::U32, signed: false };
        assert!(ends(&[add(1)], COUNT, 1 << 40) && ends(&[add(u64::MAX), cut], COUNT, 0));
        assert!(!ends(&[add(2)], COUNT, 7) && !ends(&[add(1), cut], COUNT, 1 << 40));

        let copy = |dst, src: Reg| Op::Move { dst, src: src.into() };
        let lagging = [copy(Reg(4), Reg(3)), copy(Reg(3), COPY), copy(COPY, COUNT), add(1), cut];
        assert!([COPY, Reg(3), Reg(4)].iter().all(|tested| !ends(&lagging, *tested, 1 << 40)));
    }
}
