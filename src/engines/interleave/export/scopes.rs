//! Turns jumps into Rust's labelled blocks and loops, for a language without `goto`.

use std::cmp::Reverse;

use crate::program::{Instruction, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Shape {
    /// `break` jumps to its end.
    Block,
    /// `continue` jumps to its start.
    Loop,
}

/// The instructions from `start` up to `end`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Scope {
    pub shape: Shape,
    pub start: usize,
    pub end: usize,
}

/// Properly nested scopes, outermost first, such that each jump is inside the one that it needs. None
/// if a jump leads into the middle of a loop.
pub(super) fn scopes(code: &[Instruction]) -> Option<Vec<Scope>> {
    let mut scopes: Vec<Scope> = Vec::new();
    for (pc, instruction) in code.iter().enumerate() {
        let (Op::Jump { target } | Op::Branch { target, .. }) = instruction.op else { continue };
        let target = target as usize;
        if target <= pc {
            scopes.retain(|scope| (scope.shape, scope.start) != (Shape::Loop, target));
            scopes.push(Scope { shape: Shape::Loop, start: target, end: pc + 1 });
        } else if !scopes.iter().any(|scope| (scope.shape, scope.end) == (Shape::Block, target)) {
            scopes.push(Scope { shape: Shape::Block, start: pc, end: target });
        }
    }
    // A block may start earlier and a loop may end later, without a change of meaning.
    while let Some((first, second)) = crossing(&scopes) {
        match (scopes[first].shape, scopes[second].shape) {
            (_, Shape::Block) => scopes[second].start = scopes[first].start,
            (Shape::Loop, Shape::Loop) => scopes[first].end = scopes[second].end,
            (Shape::Block, Shape::Loop) => return None,
        }
    }
    scopes.sort_by_key(|scope| (scope.start, Reverse(scope.end)));
    Some(scopes)
}

fn crossing(scopes: &[Scope]) -> Option<(usize, usize)> {
    scopes.iter().enumerate().find_map(|(first, a)| {
        let second = scopes.iter().position(|b| a.start < b.start && b.start < a.end && a.end < b.end)?;
        Some((first, second))
    })
}
