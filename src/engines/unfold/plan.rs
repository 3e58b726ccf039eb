//! The top of a search, with each branch below it given to one shard.
//!
//! A *fork* is an action that every shard goes through, and a *unit* is a branch of one that has an owner. The
//! plan grows by samples: the search enters a unit for a few leaves, and counts the branches that it leaves out
//! on the way back. The units with the most become forks.
//!
//! A branch that the plan lacks belongs to every shard that finds it. So a read that one shard's unit shows to
//! need postponing, or a guess, is never left to another shard.

use std::cmp::Reverse;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use itertools::Itertools;
use smallvec::SmallVec;

use super::way::Branch;
use crate::program::findings::Shard;

/// A search with fewer leaves is not split, and a sample of a unit has so many. Tests split even small searches.
const LEAVES_UNSPLIT: u32 = if cfg!(test) { 2 } else { 1 << 13 };
const SAMPLED_LEAVES: u32 = if cfg!(test) { 1 } else { 16 };

#[derive(Clone, Copy, Debug)]
enum Target {
    Fork(usize),
    Unit(usize),
}

#[derive(Clone, Copy, Debug, Default)]
struct Unit {
    /// How many branches its sample left out. It is 0 for one that has become a fork.
    size: u32,
    /// How many levels down it first branches.
    stem: usize,
    state: State,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum State {
    #[default]
    Sampled,
    /// The next pass makes a fork of it.
    Chosen,
    Forked,
    /// By the shard with this index.
    Owned(u32),
}

#[derive(Clone, Debug)]
pub(super) struct Plan {
    /// The first has the whole search as its only branch.
    forks: Vec<SmallVec<[(Branch, Target); 1]>>,
    units: Vec<Unit>,
}

impl Plan {
    pub(super) fn samples(&self) -> usize {
        self.units.len()
    }

    /// The units that their samples did not finish, the largest first.
    pub(super) fn large(&self) -> Vec<usize> {
        self.by_size().take_while(|&unit| self.units[unit].size > 0).collect()
    }

    fn by_size(&self) -> impl Iterator<Item = usize> + use<> {
        let units = (0..self.units.len()).filter(|&unit| self.units[unit].state != State::Forked);
        units.sorted_by_key(|&unit| Reverse(self.units[unit].size))
    }

    pub(super) fn choose(&mut self, unit: usize) {
        self.units[unit].state = State::Chosen;
    }

    /// Gives the units to so many shards, to and fro, so that none always gets the larger.
    pub(super) fn deal(&mut self, shards: u32) {
        for (unit, owner) in self.by_size().zip((1..=shards).chain((1..=shards).rev()).cycle()) {
            self.units[unit].state = State::Owned(owner);
        }
    }

    fn find(&self, fork: usize, branch: Branch) -> Option<(usize, Target)> {
        let at = self.forks[fork].iter().position(|(known, _)| *known == branch)?;
        Some((at, self.forks[fork][at].1))
    }
}

/// A plan that is dealt, and how far one shard's workers are with it.
pub(super) struct Assignment {
    plan: Plan,
    shard: Shard,
    entered: Vec<AtomicBool>,
}

impl Assignment {
    pub(super) fn new(plan: Plan, shard: Shard) -> Assignment {
        Assignment { entered: plan.units.iter().map(|_| AtomicBool::new(false)).collect(), plan, shard }
    }

    /// Whether the search got to every unit of this shard.
    pub(super) fn is_done(&self) -> bool {
        let own = State::Owned(self.shard.index);
        self.plan
            .units
            .iter()
            .zip(&self.entered)
            .all(|(unit, entered)| unit.state != own || entered.load(Relaxed))
    }
}

/// A unit, while the search is in it for the first time.
struct Sample {
    unit: usize,
    /// The number of levels at its fork.
    depth: usize,
    leaves_left: u32,
}

struct Planner {
    plan: Plan,
    sample: Option<Sample>,
    /// Down to so many levels, the way from a chosen unit becomes forks.
    stem_end: usize,
    is_descending: bool,
}

enum Role {
    Planning(Box<Planner>),
    Following(Arc<Assignment>),
}

/// Where one worker is in a plan. A `depth` is the number of levels down to an action, with the one above the top.
pub(super) struct Guide {
    role: Role,
    /// Those of the worker's first levels.
    forks: Vec<usize>,
}

impl Guide {
    pub(super) fn planning() -> Guide {
        let plan = Plan { forks: vec![SmallVec::new()], units: Vec::new() };
        let planner = Planner { plan, sample: None, stem_end: 0, is_descending: false };
        Guide { role: Role::Planning(Box::new(planner)), forks: vec![0] }
    }

    pub(super) fn following(assignment: &Arc<Assignment>) -> Guide {
        Guide { role: Role::Following(Arc::clone(assignment)), forks: vec![0] }
    }

    /// One for another worker, which starts at the top.
    pub(super) fn for_helper(&self) -> Guide {
        match &self.role {
            Role::Planning(_) => unreachable!("a plan is made on one core, so that it is always the same"),
            Role::Following(assignment) => Guide::following(assignment),
        }
    }

    /// The plan, while it is being made.
    pub(super) fn draft(&mut self) -> Option<&mut Plan> {
        if let Role::Planning(planner) = &mut self.role { Some(&mut planner.plan) } else { None }
    }

    #[inline]
    pub(super) fn is_open(&self, depth: usize) -> bool {
        self.forks.len() == depth
    }

    /// Those that the plan has for the action at this depth.
    #[inline]
    pub(super) fn branches(&self, depth: usize) -> impl Iterator<Item = Branch> {
        let plan = match &self.role {
            Role::Planning(planner) => &planner.plan,
            Role::Following(assignment) => &assignment.plan,
        };
        self.forks.get(depth - 1).into_iter().flat_map(|&fork| &plan.forks[fork]).map(|&(branch, _)| branch)
    }

    /// Whether the worker may go down this branch of the action at `depth`.
    #[inline]
    pub(super) fn enter(&mut self, depth: usize, branch: Branch) -> bool {
        let fork = self.forks.get(depth - 1).copied();
        match (&mut self.role, fork) {
            (Role::Following(_), None) => true,
            (Role::Following(assignment), Some(fork)) => match assignment.plan.find(fork, branch) {
                None => true,
                Some((_, Target::Fork(below))) => {
                    self.forks.push(below);
                    true
                }
                Some((_, Target::Unit(unit))) => {
                    let is_own = assignment.plan.units[unit].state == State::Owned(assignment.shard.index);
                    assignment.entered[unit].fetch_or(is_own, Relaxed);
                    is_own
                }
            },
            (Role::Planning(planner), None) => planner.enter_sample(depth),
            (Role::Planning(planner), Some(fork)) => planner.enter(depth, fork, branch, &mut self.forks),
        }
    }

    /// The worker is back at the action at `depth`.
    #[inline]
    pub(super) fn leave(&mut self, depth: usize) {
        self.forks.truncate(depth);
        if let Role::Planning(planner) = &mut self.role {
            let was_leaf = std::mem::take(&mut planner.is_descending);
            planner.stem_end = 0;
            planner.sample.take_if(|sample| sample.depth == depth);
            if let Some(sample) = &mut planner.sample {
                sample.leaves_left = sample.leaves_left.saturating_sub(u32::from(was_leaf));
            }
        }
    }
}

impl Planner {
    fn enter(&mut self, depth: usize, fork: usize, branch: Branch, path: &mut Vec<usize>) -> bool {
        let plan = &mut self.plan;
        let new_fork = Target::Fork(plan.forks.len());
        match plan.find(fork, branch) {
            Some((_, Target::Fork(below))) => {
                path.push(below);
                return true;
            }
            Some((at, Target::Unit(unit))) if plan.units[unit].state == State::Chosen => {
                self.stem_end = depth + plan.units[unit].stem;
                plan.units[unit] = Unit { state: State::Forked, ..Unit::default() };
                plan.forks[fork][at].1 = new_fork;
            }
            Some((_, Target::Unit(_))) => return false,
            None if depth < self.stem_end => plan.forks[fork].push((branch, new_fork)),
            None => {
                let unit = plan.units.len();
                plan.forks[fork].push((branch, Target::Unit(unit)));
                plan.units.push(Unit { stem: usize::MAX, ..Unit::default() });
                let leaves_left = if unit == 0 { LEAVES_UNSPLIT } else { SAMPLED_LEAVES };
                (self.sample, self.is_descending) = (Some(Sample { unit, depth, leaves_left }), true);
                return true;
            }
        }
        path.push(plan.forks.len());
        plan.forks.push(SmallVec::new());
        true
    }

    fn enter_sample(&mut self, depth: usize) -> bool {
        let Some(sample) = &self.sample else { return true };
        let unit = &mut self.plan.units[sample.unit];
        if !self.is_descending {
            unit.stem = unit.stem.min(depth - sample.depth);
        }
        self.is_descending = sample.leaves_left > 0;
        unit.size += u32::from(!self.is_descending);
        self.is_descending
    }
}
