//! Finds the turns of a loop that can be left out. `docs/machine-code.md` has the argument for each kind.

use std::hash::{BuildHasher, Hash, Hasher};

use itertools::Itertools;
use rustc_hash::FxBuildHasher;
use smallvec::SmallVec;

use super::sites::{Fact, Site};
use super::tree::{NodeId, Step, Tree, Turns};
use crate::engines::cpu::{
    Action, CellId, Choice, Datum, Life, Likeness, Obstacle, Ordinal, Runner, Write, behind_kernel_word,
};
use crate::program::Chance;

/// How far back a turn may start, in actions and in passes of its loop.
const LONGEST_TURN: usize = 256;
const MOST_PASSES: usize = 3;
/// For each turn of `--unroll`, so many are allowed that differ from the one before.
const VARIED_TURNS: u32 = 16;
/// And so many that write nothing: libstdc++ looks 17 times before it sleeps.
const LOOKS: u32 = 2;

/// One action of a turn, with its answer.
#[derive(Clone, Copy)]
pub(super) struct Taken {
    pub node: NodeId,
    pub answer: Datum,
}

/// What leaving a turn out rests on.
#[derive(Default)]
pub(super) struct Terms {
    pub denied: SmallVec<[(Site, Fact); 4]>,
    parks: bool,
}

impl Tree<'_> {
    /// What a new node is, if not the action that `runner` has stopped at.
    pub(super) fn close_turn(&mut self, node: NodeId, runner: &Runner) -> (Option<Step>, Turns) {
        let can_start = match &self[node].step {
            Step::Act(Action::Blocked { reads }) => {
                return (Some(self.blocked(node, *reads)), Turns::default());
            }
            Step::Act(Action::Read(read)) if !read.piece.continues => true,
            Step::Act(Action::Choose(_)) => true,
            Step::Act(Action::Fence(_)) => return (self.only_fences(node, runner), Turns::default()),
            Step::Act(Action::Write(write)) if write.paired.is_none() => false,
            _ => return (None, Turns::default()),
        };
        let (context, site) = (self[node].context, self[node].site);
        let heads = self.earlier(node).take(LONGEST_TURN).enumerate();
        let heads = heads.filter(|(_, it)| self[it.node].context == context && self[it.node].site == site);
        let lengths: SmallVec<[usize; MOST_PASSES]> =
            heads.map(|(index, _)| index + 1).take(MOST_PASSES).collect();
        let Some(&longest) = lengths.last() else { return (None, Turns::default()) };
        let mut path: SmallVec<[Taken; 32]> = self.earlier(node).take(longest).collect();
        path.reverse();

        for length in lengths.iter().filter(|_| can_start && self.world.options.waits) {
            if let Some(step) = self.idle(&path[longest - length..], runner) {
                return (Some(step), Turns::default());
            }
        }
        let turn = &path[longest - lengths[0]..];
        let (before, last, unroll) =
            (self[turn[0].node].turns, self.fingerprint(turn), self.world.options.unroll);
        let turns =
            Turns { last, all: before.all + 1, repeated: before.repeated + u32::from(last == before.last) };
        let looks = if turn.iter().all(|taken| self.write(taken).is_none()) { LOOKS } else { 1 };
        let too_many =
            turns.repeated >= unroll.saturating_mul(looks) || turns.all > unroll.saturating_mul(VARIED_TURNS);
        (too_many.then(|| Step::Act(Action::Obstacle(Box::new(Obstacle::Unroll(unroll))))), turns)
    }

    /// Notes a fact that keeps turns from being left out. In a round that the interpreter has made void, it may
    /// come of a turn that is idle under the doubts of the next.
    #[inline]
    pub(super) fn see_needed(&mut self, site: Site, fact: Fact) {
        if !self.sites.has(site, fact) && !self.world.has_learnt() {
            self.sites.see(site, fact);
        }
    }

    /// The actions of its thread before `node`, the last first.
    pub(super) fn earlier(&self, node: NodeId) -> impl Iterator<Item = Taken> + '_ {
        let nodes = std::iter::successors(Some(node), |&node| Some(self[node].parent));
        nodes
            .take(self[node].depth as usize)
            .map(|node| Taken { node: self[node].parent, answer: self[node].answer })
    }

    /// A loop with no action but fences, as a spin is while its flag counts as private, can go on for ever.
    /// An earlier state is dear to make again, so this looks ever more seldom.
    fn only_fences(&mut self, node: NodeId, runner: &Runner) -> Option<Step> {
        let earlier =
            self.earlier(node).take(if self[node].depth.is_power_of_two() { LONGEST_TURN } else { 0 });
        let head = earlier
            .take_while(|it| matches!(self[it.node].step, Step::Act(Action::Fence(_))))
            .find(|it| self[it.node].context == self[node].context)?;
        let likeness = runner.likeness(&self.state(head.node), &mut self.world, &[], false);
        matches!(likeness, Likeness::Same).then_some(Step::Act(Action::Loops))
    }

    fn blocked(&self, node: NodeId, reads: u32) -> Step {
        let head = self.earlier(node).take(reads as usize).last();
        head.map_or(Step::Act(Action::Loops), |head| Step::Idle { head: head.node, parks: false })
    }

    fn fingerprint(&self, turn: &[Taken]) -> u32 {
        let mut hasher = FxBuildHasher.build_hasher();
        for taken in turn {
            (self[taken.node].context, taken.answer.bits, self.write(taken).map(|write| write.datum.bits))
                .hash(&mut hasher);
        }
        hasher.finish() as u32
    }

    pub(super) fn write(&self, taken: &Taken) -> Option<Write> {
        if let Step::Act(Action::Write(write)) = self[taken.node].step { Some(write) } else { None }
    }

    /// Whether this spurious thing happened there.
    fn is(&self, taken: &Taken, chance: Chance) -> bool {
        taken.answer.bits == 1
            && matches!(self[taken.node].step, Step::Act(Action::Choose(Choice::Spurious(it))) if it == chance)
    }

    fn read_cell(&self, taken: &Taken) -> Option<CellId> {
        if let Step::Act(Action::Read(read)) = self[taken.node].step { Some(read.piece.cell) } else { None }
    }

    fn idle(&mut self, turn: &[Taken], runner: &Runner) -> Option<Step> {
        let (terms, head) = (self.terms(turn, runner)?, turn[0].node);
        let reads = turn.iter().filter_map(|taken| Some((self[taken.node].reads, self.read_cell(taken)?)));
        let reads: SmallVec<[(Ordinal, CellId); 8]> = reads.collect();
        // An update's first spurious failure is cheaper to keep than a long round is to start again.
        let is_kept =
            self.is_long && self[head].turns.all == 0 && turn.iter().any(|it| self.is(it, Chance::Failure));
        let may_guess = self.world.options.back_off && !is_kept;
        match runner.likeness(&self.state(head), &mut self.world, &reads, may_guess) {
            Likeness::Different => None,
            Likeness::Guessed => Some(Step::Act(Action::Unsettled)),
            Likeness::Same => {
                if self.rehearsed.insert(self[head].context) {
                    runner.rehearse(&mut self.world, &turn.iter().map(|taken| taken.answer).collect_vec());
                }
                terms.denied.into_iter().for_each(|(site, fact)| self.sites.deny(site, fact));
                Some(Step::Idle { head, parks: terms.parks })
            }
        }
    }

    /// None if the turn's writes may be needed.
    fn terms(&self, turn: &[Taken], runner: &Runner) -> Option<Terms> {
        // What a call does to go to sleep, it undoes when it wakes for no reason.
        let woke = |taken: &&Taken| self.is(taken, Chance::Wake);
        let woken: SmallVec<[_; 2]> =
            turn.iter().filter(woke).map(|taken| self[taken.node].call_site).collect();
        // But others may take a mutex while the call has let go of it. They can as well do so in the next such
        // call only if the turn ends there, with nothing read in between.
        let lets_go = |taken: &Taken| {
            let is_programs = |write: Write| {
                behind_kernel_word(self.world.cells()[write.piece.cell as usize].address).is_none()
            };
            woken.contains(&self[taken.node].call_site) && self.write(taken).is_some_and(is_programs)
        };
        if turn.iter().any(lets_go) && !woken.contains(&self[turn[0].node].call_site) {
            return None;
        }
        let counts = |index: &usize| {
            self.write(&turn[*index]).is_some() && !woken.contains(&self[turn[*index].node].call_site)
        };
        let writes: SmallVec<[(usize, Write); 8]> = (0..turn.len())
            .filter(counts)
            .filter_map(|index| Some((index, self.write(&turn[index])?)))
            .collect();
        let mut terms = Terms::default();
        for (first, &(_, write)) in writes.iter().enumerate() {
            let same_cell = |(_, other): &&(usize, Write)| other.piece.cell == write.piece.cell;
            if !writes[..first].iter().any(|earlier| same_cell(&earlier)) {
                let own: SmallVec<[_; 4]> = writes.iter().filter(same_cell).copied().collect();
                let held =
                    |terms: &Terms| !terms.denied.iter().any(|&(site, fact)| self.sites.has(site, fact));
                let found = (self.restoring(turn, &own, runner).filter(held))
                    .or_else(|| self.overwritten(turn, &own).filter(held))
                    .or_else(|| self.repeating(turn, &own).filter(held))?;
                terms.denied.extend(found.denied);
                terms.parks |= found.parks;
            }
        }
        Some(terms)
    }

    /// For a turn on one cell, if each of its writes is an update that changes nothing.
    pub(super) fn restored(&self, turn: &[Taken], runner: &Runner) -> Option<Terms> {
        let writes: SmallVec<[(usize, Write); 4]> =
            turn.iter().enumerate().filter_map(|(index, taken)| Some((index, self.write(taken)?))).collect();
        self.restoring(turn, &writes, runner).filter(|terms| !terms.parks)
    }

    /// An update, and perhaps more writes, that leave the cell as the update found it.
    fn restoring(&self, turn: &[Taken], writes: &[(usize, Write)], runner: &Runner) -> Option<Terms> {
        let seen = |write: &Write| {
            let read = turn.iter().find(|taken| {
                self.read_cell(taken).is_some() && Some(self[taken.node].reads) == write.paired
            });
            read.map(|read| read.answer)
        };
        let (mut terms, mut rest) = (Terms::default(), writes);
        while let Some(&(_, first)) = rest.first() {
            let old = seen(&first)?;
            let (span, after) = rest.split_at(rest.iter().position(|(_, write)| write.datum == old)? + 1);
            let site = |&(index, _): &(usize, Write)| self[turn[index].node].site;
            for (earlier, later) in span.iter().tuple_windows() {
                if later.1.paired.is_some() && seen(&later.1) != Some(earlier.1.datum) {
                    return None;
                }
                terms.denied.extend([(site(earlier), Fact::Witnessed), (site(later), Fact::Interrupted)]);
                terms.parks = true;
            }
            // Whoever saw the last write must not be ordered more strongly by seeing the one that the update saw.
            let (last, updates) =
                (span[span.len() - 1].1, span.iter().all(|(_, write)| write.paired.is_some()));
            let is_alone =
                || turn.iter().filter_map(|taken| self.read_cell(taken)).all_equal() && span.len() == 1;
            let stands_in = match self.world.model {
                model if model.is_language() => {
                    updates || (first.piece.order.acquires() && last.piece.order.releases())
                }
                model if model.is_riscv() && updates => true,
                _ => {
                    is_alone()
                        || first.paired.is_some_and(|read| runner.orders_later_reads(&self.world, read))
                }
            };
            if !stands_in {
                return None;
            }
            // Such a read may race with it.
            if self.sites.has(site(&span[0]), Fact::PlainlyRead) {
                terms.parks = true;
            } else {
                terms.denied.push((site(&span[0]), Fact::PlainlyRead));
            }
            rest = after;
        }
        Some(terms)
    }

    /// Stores that the next turn is sure to overwrite, and that nobody looks at meanwhile.
    fn overwritten(&self, turn: &[Taken], writes: &[(usize, Write)]) -> Option<Terms> {
        let (index, first) = writes[0];
        let decides = |taken: &Taken| {
            self.read_cell(taken) == Some(first.piece.cell)
                || matches!(self[taken.node].step, Step::Act(Action::Choose(_)))
        };
        let own_reads = self[turn[0].node].reads..self[turn[index].node].reads;
        let is_sure = !turn[..index].iter().any(decides)
            && !self.world.views.before(first.conditions, true).meets(own_reads);
        let are_stores =
            writes.iter().all(|(_, write)| write.paired.is_none() && write.datum.life == Life::Written);
        (is_sure && are_stores).then(|| Terms {
            denied: writes.iter().map(|&(index, _)| (self[turn[index].node].site, Fact::Exposed)).collect(),
            parks: !turn[writes[writes.len() - 1].0..].iter().any(|taken| self.read_cell(taken).is_some()),
        })
    }

    /// One write, the same as its instruction made last. An update must have done so twice, so that the one which
    /// stands in for it has also read its own thread's write.
    fn repeating(&self, turn: &[Taken], writes: &[(usize, Write)]) -> Option<Terms> {
        let &[(index, write)] = writes else { return None };
        let site = self[turn[index].node].site;
        let (times, fact) = if write.paired.is_some() { (2, Fact::Parted) } else { (1, Fact::Interrupted) };
        let earlier = self.earlier(turn[0].node).take(LONGEST_TURN);
        let earlier = earlier.filter_map(|taken| Some((self[taken.node].site, self.write(&taken)?)));
        let last = earlier.filter(|(_, it)| it.piece.cell == write.piece.cell).take(times);
        (last.filter(|&(its, it)| its == site && it.datum == write.datum).count() == times)
            .then(|| Terms { denied: [(site, fact)].into_iter().collect(), parks: true })
    }
}
