//! A bound on a program's outcomes that holds under any ordering at all.
//!
//! A read may see any write to its element, even a later one of its own thread; a read-modify-write is
//! not atomic; and a branch may go either way. Only a value out of thin air is left out.

use super::values::{Values, satisfiable};
use crate::program::{Address, BinOp, Condition, Observable, Op, Operand, Program, Thread};

/// The work that one test may cost, in sets handled. Past it there is no bound, and so no warning.
const BUDGET: usize = 200_000;

/// The values that each observed one may have, if no choice among them satisfies `condition`.
pub(super) fn bound_excluding(program: &Program, condition: &Condition) -> Option<Vec<Values>> {
    let memory: Memory = program
        .locations
        .iter()
        .map(|location| location.initial.iter().copied().map(Values::one).collect())
        .collect();
    let mut analysis = Analysis { written: memory.clone(), memory, grew: false, budget: BUDGET };
    for round in 0.. {
        analysis.grew = false;
        analysis.spend(analysis.memory.iter().map(Vec::len).sum())?;
        let finals: Vec<Vec<Values>> =
            program.threads.iter().map(|thread| analysis.run(thread)).collect::<Option<_>>()?;
        let outcome: Vec<Values> = program
            .observed
            .iter()
            .map(|observed| match observed.what {
                Observable::Register { thread, reg } => finals[thread][reg.index()].clone(),
                Observable::Memory { location, index } => analysis.memory[location.index()][index].clone(),
                Observable::Changed { location, index } => {
                    let initial = program.locations[location.index()].initial[index];
                    analysis.memory[location.index()][index].map(|value| value ^ initial).truth()
                }
            })
            .collect();
        if satisfiable(condition, &outcome, &mut analysis.budget) {
            break;
        }
        if !analysis.grew || Some(round) == most_writes(program) {
            return Some(outcome);
        }
        analysis.memory.clone_from(&analysis.written);
    }
    None
}

/// Without loops, a value comes through each write at most once, and each round goes through one more.
fn most_writes(program: &Program) -> Option<usize> {
    let mut writes = 0;
    for (pc, instruction) in program.threads.iter().flat_map(|thread| thread.code.iter().enumerate()) {
        match instruction.op {
            Op::Jump { target } | Op::Branch { target, .. } if target as usize <= pc => return None,
            Op::Store { .. } | Op::Rmw { .. } | Op::Cas { .. } => writes += 1,
            _ => {}
        }
    }
    Some(writes)
}

/// For each location, for each element.
type Memory = Vec<Vec<Values>>;

struct Analysis {
    /// What this round reads.
    memory: Memory,
    /// What the next one will.
    written: Memory,
    grew: bool,
    budget: usize,
}

impl Analysis {
    fn spend(&mut self, work: usize) -> Option<()> {
        self.budget = self.budget.checked_sub(work)?;
        Some(())
    }

    /// The thread's registers at its end. There are none if it cannot end, or the budget does first.
    fn run(&mut self, thread: &Thread) -> Option<Vec<Values>> {
        self.spend(thread.code.len() + thread.registers as usize)?;
        let mut states: Vec<Option<Vec<Values>>> = vec![None; thread.code.len() + 1];
        states[0] = Some(vec![Values::one(0); thread.registers as usize]);
        let mut pending = std::collections::BTreeSet::from([0]);
        while let Some(pc) = pending.pop_first().filter(|pc| *pc < thread.code.len()) {
            let (op, mut registers) = (thread.code[pc].op, states[pc].clone()?);
            self.spend(1 + 2 * registers.len())?;
            self.step(op, &mut registers)?;
            let successors = match op {
                Op::Jump { target } => [Some(target as usize), None],
                Op::Branch { target, .. } => [Some(target as usize), Some(pc + 1)],
                _ => [Some(pc + 1), None],
            };
            pending
                .extend(successors.into_iter().flatten().filter(|next| join(&mut states[*next], &registers)));
        }
        states.pop()?
    }

    fn step(&mut self, op: Op, registers: &mut [Values]) -> Option<()> {
        let of = |operand| match operand {
            Operand::Const(value) => Values::one(value),
            Operand::Reg(register) => registers[register.index()].clone(),
        };
        let (dst, result) = match op {
            _ if op.is_wide() => return None,
            Op::Move { dst, src } => (dst, of(src)),
            Op::Binary { dst, op, lhs, rhs } => (dst, binary(op, &of(lhs), &of(rhs))),
            Op::Extend { dst, src, width, signed: false } => (dst, of(src).map(|value| width.cut(value))),
            Op::Select { dst, then, otherwise, .. } => {
                let mut either = of(then);
                either.absorb(&of(otherwise));
                (dst, either)
            }
            Op::Spurious { dst, .. } => (dst, Values::from_iter([0, 1])),
            Op::Load { dst, address, .. } => (dst, self.access(address, of, |_| None)?),
            Op::Store { src, address, width, .. } => {
                return self.access(address, of, |_| Some(of(src).map(|value| width.cut(value)))).map(drop);
            }
            Op::Rmw { dst: Some(dst), op, operand, address, width, .. } => (
                dst,
                self.access(address, of, |old| {
                    Some(old.combine(&of(operand), |a, b| op.apply(a, b, width)))
                })?,
            ),
            Op::Cas { dst: Some(dst), new, address, width, .. } => {
                (dst, self.access(address, of, |_| Some(of(new).map(|value| width.cut(value))))?)
            }
            Op::Jump { .. } | Op::Branch { .. } | Op::Check { .. } | Op::Fence(_) => return Some(()),
            _ => return None,
        };
        registers[dst.index()] = result;
        Some(())
    }

    /// Gives what the address may hold, and notes what `write` makes of that.
    fn access(
        &mut self,
        address: Address,
        of: impl Fn(Operand) -> Values,
        write: impl Fn(&Values) -> Option<Values>,
    ) -> Option<Values> {
        let Address::Element { location, index } = address else { return None };
        let length = self.memory[location.index()].len();
        let indices: Vec<usize> = match of(index) {
            Values::Few(few) if few.iter().all(|index| *index < length as u64) => {
                few.iter().map(|index| *index as usize).collect()
            }
            _ => (0..length).collect(),
        };
        self.spend(indices.len())?;
        let mut read = Values::from_iter([]);
        for index in indices {
            let old = &self.memory[location.index()][index];
            read.absorb(old);
            self.grew |= write(old).is_some_and(|new| self.written[location.index()][index].absorb(&new));
        }
        Some(read)
    }
}

fn binary(op: BinOp, lhs: &Values, rhs: &Values) -> Values {
    let result = lhs.combine(rhs, |a, b| op.apply(a, b));
    let compares = matches!(op, BinOp::Eq | BinOp::Ne | BinOp::Lt | BinOp::Le | BinOp::Gt | BinOp::Ge);
    if compares { result.truth() } else { result }
}

/// Whether the state grew.
fn join(state: &mut Option<Vec<Values>>, registers: &[Values]) -> bool {
    match state {
        Some(state) => {
            state.iter_mut().zip(registers).filter_map(|(own, other)| own.absorb(other).then_some(())).count()
                > 0
        }
        None => state.replace(registers.to_vec()).is_none(),
    }
}
