//! Finds a first attempt that came to nothing, where other code makes the second: the stale read before a
//! compare-and-swap, or the test-and-set before a lock's slow path.
//!
//! The first attempt might have been made in the second's place, so the execution is left out.
//! `docs/machine-code.md` has the argument.

use smallvec::SmallVec;

use super::tree::{NodeId, Step, Tree};
use super::turns::Taken;
use crate::engines::cpu::{Action, CellId, Choice, Form, Life, Likeness, Read, Runner};
use crate::program::Chance;

/// The most actions in the second attempt, and in all that is left out before it.
const LONGEST_ATTEMPT: usize = 8;

impl Tree<'_> {
    /// What a new node is, if `runner` could have stopped there without a first attempt.
    pub(super) fn close_retry(&mut self, node: NodeId, runner: &Runner) -> Option<Step> {
        let applies = self.world.options.retries && !self.world.model.is_language();
        if !applies || !matches!(self[node].step, Step::Act(Action::Read(read)) if !read.piece.continues) {
            return None;
        }
        // It is a read, perhaps a choice that goes the usual way, and then only writes.
        let mut path: SmallVec<[Taken; 2 * LONGEST_ATTEMPT]> =
            self.earlier(node).take(2 * LONGEST_ATTEMPT).collect();
        path.reverse();
        let after_second = path.iter().rposition(|taken| self.write(taken).is_none())?;
        let is_usual = self.may_fail(&path[after_second]) && path[after_second].answer.bits == 0;
        let second = after_second.checked_sub(usize::from(is_usual))?;
        let cell = self.whole_read(&path[second]).filter(|it| it.piece.form != Form::Ordinary)?.piece.cell;
        // A write elsewhere would pass its dependencies on to a later read there, and those are not compared.
        if !path[second..].iter().all(|taken| self.is_of(taken, cell)) {
            return None;
        }

        let of_cell = (0..second).rev().take(LONGEST_ATTEMPT).take_while(|&at| self.is_of(&path[at], cell));
        let differs = |&at: &usize| path[at].answer != path[second].answer;
        let firsts: SmallVec<[usize; 4]> =
            of_cell.filter(|&at| self.whole_read(&path[at]).is_some()).filter(differs).collect();
        firsts.into_iter().find_map(|first| self.retry(&path[first..second], &path[second..], node, runner))
    }

    fn retry(&mut self, vain: &[Taken], second: &[Taken], end: NodeId, runner: &Runner) -> Option<Step> {
        // It may have read its own write, and the write before that would order it more strongly.
        if vain.iter().filter_map(|taken| self.write(taken)).any(|write| write.datum == second[0].answer) {
            return None;
        }
        let at_second = self.state(second[0].node);
        let terms = self.restored(vain, &at_second)?;
        let action = |node: NodeId| match &self[node].step {
            Step::Act(action) => Some(action.clone()),
            _ => None,
        };
        let steps: Vec<_> =
            second.iter().map(|taken| Some((action(taken.node)?, taken.answer))).collect::<Option<_>>()?;
        let (first, last) = (action(vain[0].node)?, action(end)?);
        let start = self.state(vain[0].node);
        match runner.likeness_without_attempt((&start, &first), &at_second, &steps, &last, &mut self.world) {
            Likeness::Different => None,
            Likeness::Guessed => Some(Step::Act(Action::Unsettled)),
            Likeness::Same => {
                terms.denied.into_iter().for_each(|(site, fact)| self.sites.deny(site, fact));
                Some(Step::Retried)
            }
        }
    }

    fn may_fail(&self, taken: &Taken) -> bool {
        matches!(self[taken.node].step, Step::Act(Action::Choose(Choice::Spurious(Chance::Failure))))
    }

    /// A read of one cell, which saw a value.
    fn whole_read(&self, taken: &Taken) -> Option<Read> {
        match self[taken.node].step {
            Step::Act(Action::Read(read)) if !read.piece.is_part && taken.answer.life == Life::Written => {
                Some(read)
            }
            _ => None,
        }
    }

    fn is_of(&self, taken: &Taken, cell: CellId) -> bool {
        let piece = self.whole_read(taken).map(|it| it.piece).or(self.write(taken).map(|it| it.piece));
        piece.map_or(self.may_fail(taken), |piece| piece.cell == cell && !piece.is_part)
    }
}
