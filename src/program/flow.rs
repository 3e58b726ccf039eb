//! The loops of a thread, and the points in them at which its state is compared with earlier ones.

use std::collections::BTreeSet;

use super::liveness::{RegSet, liveness, loaded};
use super::{Instruction, Op, Program, Reg};

/// A loop, as a depth-first walk of the code finds it. Every cycle takes some loop's back edge.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Loop {
    pub header: u32,
    /// Going from one of these instructions to the header ends a turn. From any other, it enters.
    pub latches: Vec<u32>,
    /// The registers whose value at the header can still make a difference.
    pub live: Vec<Reg>,
}

/// The first instruction of a turn whose result the thread does not decide itself, or the header of a
/// loop that can go round without one. Every cycle has a checkpoint.
///
/// What the last turn read is seldom live there, however the loop was written or rotated.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Checkpoint {
    pub live: Vec<Reg>,
    /// The registers that may be computed from something that was read.
    pub loaded: Vec<Reg>,
    /// Whether a store-exclusive can still use the reservation that the thread holds there.
    pub reservation_is_live: bool,
}

/// Its tables are empty when there are no loops.
#[derive(Clone, Debug, Default)]
pub(crate) struct Flow {
    pub loops: Vec<Loop>,
    loop_at: Vec<Option<usize>>,
    checkpoint_at: Vec<Option<Checkpoint>>,
    live: Vec<RegSet>,
}

impl Flow {
    pub(crate) fn of(program: &Program, thread: usize) -> Flow {
        let code = &program.threads[thread].code;
        if only_goes_forward(code) {
            return Flow::default();
        }
        let mut flow = Flow {
            loops: Vec::new(),
            loop_at: vec![None; code.len()],
            checkpoint_at: vec![None; code.len()],
            live: liveness(program, thread, &BTreeSet::new()),
        };
        for (latch, header) in back_edges(program, thread) {
            let index = *flow.loop_at[header as usize].get_or_insert(flow.loops.len());
            if index == flow.loops.len() {
                let live = flow.live[header as usize].members();
                flow.loops.push(Loop { header, latches: Vec::new(), live });
            }
            flow.loops[index].latches.push(latch);
        }
        let loaded = loaded(&program.threads[thread]);
        for pc in flow.loops.iter().flat_map(|each| checkpoints(code, each)) {
            flow.checkpoint_at[pc as usize] = Some(Checkpoint {
                live: flow.live[pc as usize].members(),
                loaded: loaded[pc as usize].members(),
                reservation_is_live: reservation_is_live(code, pc),
            });
        }
        flow
    }

    /// The index in `loops` of the one whose header is `pc`.
    #[inline]
    pub(crate) fn loop_at(&self, pc: u32) -> Option<usize> {
        self.loop_at.get(pc as usize).copied().flatten()
    }

    #[inline]
    pub(crate) fn checkpoint_at(&self, pc: u32) -> Option<&Checkpoint> {
        self.checkpoint_at.get(pc as usize)?.as_ref()
    }

    /// Whether the value of `reg` before `pc` can still make a difference. Without loops, all can.
    pub(crate) fn is_live(&self, pc: u32, reg: Reg) -> bool {
        self.live.get(pc as usize).is_none_or(|live| live.contains(reg))
    }
}

pub(super) fn only_goes_forward(code: &[Instruction]) -> bool {
    code.iter().zip(0..).all(|(instruction, pc)| instruction.op.successors(pc).all(|next| next > pc))
}

/// `starts` and all that they lead to, nearest first. Paths end at an instruction that is not `passed`,
/// and at the end of the code.
pub(super) fn reach(
    code: &[Instruction],
    starts: impl IntoIterator<Item = u32>,
    passed: impl Fn(u32) -> bool,
) -> Vec<u32> {
    let mut seen = vec![false; code.len() + 1];
    let mut is_new = |pc: &u32| !std::mem::replace(&mut seen[*pc as usize], true);
    let mut found: Vec<u32> = starts.into_iter().filter(&mut is_new).collect();
    let mut next = 0;
    while let Some(&pc) = found.get(next) {
        next += 1;
        if let Some(instruction) = code.get(pc as usize).filter(|_| passed(pc)) {
            found.extend(instruction.op.successors(pc).filter(&mut is_new));
        }
    }
    found
}

fn checkpoints(code: &[Instruction], each: &Loop) -> Vec<u32> {
    let is_open = |pc: u32| {
        code.get(pc as usize).is_some_and(|at| at.op.may_read() || matches!(at.op, Op::Spurious { .. }))
    };
    let is_inside = |pc: u32| {
        pc == each.header
            || reach(code, [pc], |pc| pc != each.header).iter().any(|pc| each.latches.contains(pc))
    };
    let opening = reach(code, [each.header], |pc| !is_open(pc));
    let goes_round = each.latches.iter().any(|latch| opening.contains(latch) && !is_open(*latch));
    let first_open = opening.into_iter().filter(|pc| is_open(*pc) && is_inside(*pc));
    first_open.chain(goes_round.then_some(each.header)).collect()
}

fn reservation_is_live(code: &[Instruction], from: u32) -> bool {
    let op = |pc: u32| code.get(pc as usize).map(|instruction| instruction.op);
    reach(code, [from], |pc| !matches!(op(pc), Some(Op::LoadExclusive { .. } | Op::ClearExclusive)))
        .into_iter()
        .any(|pc| matches!(op(pc), Some(Op::StoreExclusive { .. })))
}

fn back_edges(program: &Program, thread: usize) -> Vec<(u32, u32)> {
    #[derive(Clone, Copy)]
    enum Visit {
        New,
        Open,
        Closed,
    }
    let code = &program.threads[thread].code;
    let mut visits = vec![Visit::New; code.len()];
    let mut stack = vec![(0, code[0].op.successors(0))];
    visits[0] = Visit::Open;
    let mut edges = Vec::new();
    while let Some((pc, successors)) = stack.last_mut() {
        let Some(next) = successors.next() else {
            visits[*pc as usize] = Visit::Closed;
            stack.pop();
            continue;
        };
        match visits.get(next as usize) {
            Some(Visit::New) => {
                visits[next as usize] = Visit::Open;
                stack.push((next, code[next as usize].op.successors(next)));
            }
            Some(Visit::Open) => edges.push((*pc, next)),
            Some(Visit::Closed) | None => {}
        }
    }
    edges
}
