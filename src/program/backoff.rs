//! Takes out the code with which a spin counts its turns and backs off.
//!
//! A branch is back-off if nothing that was read decides it, and all its paths come together again
//! having done nothing but pass time and set registers that only back-off uses. It is replaced by a jump
//! to where they meet. Every other instruction keeps its place, so both programs make the same events,
//! but for the fences that were jumped over.

use std::collections::BTreeSet;

use super::counting::always_ends;
use super::flow::{only_goes_forward, reach};
use super::liveness::{RegSet, liveness, loaded};
use super::{Fence, Instruction, Op, Operand, Program};

pub(crate) struct WithoutBackOff {
    pub program: Program,
    /// By thread, the jumps that may leave out a fence, such as an `isb` that serves as a delay.
    pub jumps_over_fences: Vec<Vec<u32>>,
}

/// The instructions between a branch and the place where its paths meet.
struct Detour {
    branch: u32,
    inside: Vec<u32>,
    join: u32,
}

impl Program {
    /// Gives none if there is no back-off.
    pub(crate) fn without_back_off(&self) -> Option<WithoutBackOff> {
        let found: Vec<Vec<Detour>> = (0..self.threads.len()).map(|thread| detours(self, thread)).collect();
        if found.iter().all(Vec::is_empty) {
            return None;
        }
        let mut program = self.clone();
        let mut jumps_over_fences = Vec::new();
        for (thread, detours) in program.threads.iter_mut().zip(&found) {
            let orders =
                |pc: &u32| matches!(thread.code[*pc as usize].op, Op::Fence(f) if f != Fence::Compiler);
            let fenced = detours.iter().filter(|detour| detour.inside.iter().any(orders));
            jumps_over_fences.push(fenced.map(|detour| detour.branch).collect());
            for detour in detours {
                thread.code[detour.branch as usize].op = Op::Jump { target: detour.join };
            }
        }
        Some(WithoutBackOff { program, jumps_over_fences })
    }
}

/// Starts from every branch that could be back-off. One that is not makes its condition matter, and
/// with that perhaps the registers that others set.
fn detours(program: &Program, thread: usize) -> Vec<Detour> {
    let code = &program.threads[thread].code;
    if only_goes_forward(code) {
        return Vec::new();
    }
    let loaded = loaded(&program.threads[thread]);
    let is_candidate = |pc: &u32| {
        let op = &code[*pc as usize].op;
        matches!(op, Op::Branch { .. }) && !op.sources().any(|reg| loaded[*pc as usize].contains(reg))
    };
    let mut branches: BTreeSet<u32> = (0..code.len() as u32).filter(is_candidate).collect();
    while !branches.is_empty() {
        let live = liveness(program, thread, &branches);
        let passes_time = |pc| only_passes_time(code, pc, &branches, &live);
        let found: Vec<Detour> = branches.iter().filter_map(|pc| detour(code, *pc, passes_time)).collect();
        if found.len() == branches.len() {
            return found;
        }
        branches = found.iter().map(|detour| detour.branch).collect();
    }
    Vec::new()
}

fn only_passes_time(code: &[Instruction], pc: u32, branches: &BTreeSet<u32>, live: &[RegSet]) -> bool {
    code.get(pc as usize).is_some_and(|instruction| match instruction.op {
        Op::Jump { .. } | Op::Fence(_) | Op::Check { condition: Operand::Const(1..), .. } => true,
        Op::Branch { .. } => branches.contains(&pc),
        op => op.only_computes() && op.destination().is_some_and(|dst| !live[pc as usize + 1].contains(dst)),
    })
}

fn detour(code: &[Instruction], branch: u32, passes_time: impl Fn(u32) -> bool) -> Option<Detour> {
    let around = reach(code, [branch], &passes_time);
    if around.iter().filter(|pc| !passes_time(**pc)).count() > 1 {
        return None;
    }
    let up_to = |join: u32| {
        let mut inside = reach(code, [branch], |pc| pc != join && passes_time(pc));
        inside.retain(|pc| *pc != join);
        let is_closed = inside.iter().all(|pc| passes_time(*pc)) && always_ends(code, &inside);
        is_closed.then_some(Detour { branch, inside, join })
    };
    around.into_iter().skip(1).find_map(up_to)
}
