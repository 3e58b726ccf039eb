//! Whether a thread's code keeps it out of the past of a cell, as a lock's does.
//!
//! A thread that has not touched a lock yet could, as far as coherence goes, read any old write to it. But an
//! old "taken" only makes it spin, which is a spare turn, and an old "free" has been claimed by another
//! update. So in an execution without spare turns, it does nothing there.

use smallvec::SmallVec;

use super::instruction::execute;
use super::memory::{Memory, Miss};
use super::pause::Updates;
use super::plan::Plan;
use super::runner::{Access, Cursor, Decision, Loaded, Runner, Stored, Value};
use super::scratch::Known;
use crate::engines::model::{Atomicity, Bits, CellId, Kind, Taint, Traits};
use crate::program::{Checkpoint, Fault, Order, Reg};

/// The most spurious events and store-exclusives, and the most instructions, in a turn that is followed.
const MOST_DECISIONS: u32 = 2;
const LONGEST_TURN: usize = 256;

/// A write that the thread could read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct OldWrite {
    pub value: u64,
    /// Whether an update has read it, so that no other can.
    pub claimed: bool,
    /// Whether it matters if the thread reads it and goes on.
    pub telling: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Past {
    pub thread: usize,
    pub pc: u32,
    pub cell: CellId,
    pub writes: SmallVec<[OldWrite; 4]>,
}

impl Past {
    /// Whether the thread, from `pc` on, can neither write after one of the writes nor go on from reading a
    /// telling one.
    pub(super) fn is_out_of_reach(&self, plan: &Plan, traits: Traits) -> bool {
        let (code, own) = (&plan.program.threads[self.thread].code, &plan.threads[self.thread]);
        let (mut seen, mut open) = (vec![false; code.len()], vec![self.pc]);
        while let Some(pc) = open.pop() {
            if seen.get_mut(pc as usize).is_none_or(|seen| std::mem::replace(seen, true)) {
                continue;
            }
            match own.flow.checkpoint_at(pc).and_then(|checkpoint| self.turns(plan, traits, pc, checkpoint)) {
                Some(exits) => open.extend(exits),
                None if own.footprint.touches(pc, self.cell) => return false,
                None => open.extend(code[pc as usize].op.successors(pc)),
            }
        }
        true
    }

    /// Follows every turn from a checkpoint that starts by reading one of the writes. Gives the instructions
    /// after the loads from which the thread goes on, or none if a turn may do more than that.
    fn turns(&self, plan: &Plan, traits: Traits, pc: u32, checkpoint: &Checkpoint) -> Option<Vec<u32>> {
        let constants = plan.threads[self.thread].footprint.constants_at(pc)?;
        let at_start = |reg: Reg| match constants.of(reg.into()) {
            Some(value) if !checkpoint.loaded.contains(&reg) => Known::Value(value),
            _ => Known::Blocked(reg.0),
        };
        let code = &plan.program.threads[self.thread];
        let mut exits = Vec::new();
        for (&old, decisions) in itertools::iproduct!(&self.writes, 0..1 << MOST_DECISIONS) {
            let mut turn = Turn {
                plan,
                traits,
                cell: self.cell,
                old,
                decisions,
                decided: 0,
                registers: (0..code.registers).map(Reg).map(at_start).collect(),
                cursor: Cursor { pc, ..Cursor::default() },
                read: None,
                wrote: false,
            };
            let comes_back = (0..LONGEST_TURN).find_map(|_| {
                let Some(instruction) = code.code.get(turn.cursor.pc as usize) else {
                    return Some(Err(Stop::GoesOn));
                };
                let next = execute(&mut turn, &instruction.op).map(|next| turn.cursor.pc = next);
                (next.is_err() || turn.cursor.pc == pc).then_some(next)
            });
            let is_idle = !checkpoint.reservation_is_live
                && checkpoint.live.iter().all(|reg| turn.registers[reg.index()] == at_start(*reg));
            // A compare-and-swap that it could not get past may have written.
            let is_inside_update = turn.read.is_some_and(|read| read.next == turn.cursor.pc + 1)
                && code.code[turn.cursor.pc as usize].op.may_write();
            match comes_back {
                Some(Err(Stop::Impossible)) => {}
                Some(Ok(())) if is_idle => {}
                _ if old.telling || turn.wrote || is_inside_update => return None,
                _ => exits.push(turn.read?.next),
            }
        }
        Some(exits)
    }
}

enum Stop {
    /// It would update a write that is claimed.
    Impossible,
    GoesOn,
}

#[derive(Clone, Copy)]
struct OnlyRead {
    /// The instruction after it.
    next: u32,
    /// Whether putting its value back is spare, whatever the thread reads later.
    can_put_back: bool,
}

/// One turn, on values that are constant or else unknown. It makes no events.
struct Turn<'a> {
    plan: &'a Plan<'a>,
    traits: Traits,
    cell: CellId,
    old: OldWrite,
    /// A bit for each decision, in turn.
    decisions: u32,
    decided: u32,
    registers: Vec<Known>,
    cursor: Cursor<1>,
    read: Option<OnlyRead>,
    wrote: bool,
}

impl Runner<1> for Turn<'_> {
    type Number = Known;
    type Stop = Stop;

    fn memory(&self) -> &Memory<'_> {
        &self.plan.memory
    }

    fn traits(&self) -> Traits {
        self.traits
    }

    fn cursor(&self) -> &Cursor<1> {
        &self.cursor
    }

    fn cursor_mut(&mut self) -> &mut Cursor<1> {
        &mut self.cursor
    }

    fn register(&self, reg: Reg) -> Value<Known, 1> {
        Value { number: self.registers[reg.index()], taint: Taint::default() }
    }

    fn set(&mut self, reg: Reg, value: Value<Known, 1>) {
        self.registers[reg.index()] = value.number;
    }

    fn combine(&self, a: Known, b: Known, op: impl Fn(u64, u64) -> u64) -> Known {
        match (a, b) {
            (Known::Value(a), Known::Value(b)) => Known::Value(op(a, b)),
            _ => Known::Soon,
        }
    }

    fn known(&self, number: Known) -> Result<u64, Stop> {
        if let Known::Value(value) = number { Ok(value) } else { Err(Stop::GoesOn) }
    }

    fn decide(&mut self, _: u32, decision: Decision) -> Result<bool, Stop> {
        if self.decided == MOST_DECISIONS {
            return Err(Stop::GoesOn);
        }
        self.decided += 1;
        Ok(self.decisions >> (self.decided - 1) & 1 == 1
            && decision != Decision::StoreSucceeds { possible: false })
    }

    fn read(&mut self, access: &Access<1>, _: u32, _: Updates) -> Result<Loaded<Known, 1>, Stop> {
        if self.read.is_some() || access.span.cells() != (self.cell..self.cell + 1) {
            return Err(Stop::GoesOn);
        }
        Ok(Loaded { events: Bits::EMPTY, halves: [self.old.value, 0].map(Known::Value) })
    }

    fn order_read(
        &mut self,
        access: &Access<1>,
        _: Loaded<Known, 1>,
        order: Order,
    ) -> Result<Taint<1>, Stop> {
        let can_put_back = access.can_put_back(order, self.traits);
        self.read = Some(OnlyRead { next: self.cursor.pc + 1, can_put_back });
        Ok(Taint::default())
    }

    fn write(&mut self, access: &Access<1>, stored: Stored<Known, 1>) -> Result<Bits<1>, Stop> {
        let updates = self.read.filter(|_| access.atomicity != Atomicity::Ordinary);
        let Some(OnlyRead { can_put_back, .. }) = updates else { return Err(Stop::GoesOn) };
        if self.old.claimed && stored.is_certain {
            return Err(Stop::Impossible);
        }
        self.wrote = true;
        let written = self.plan.memory.piece(access.span, self.cell, self.both_known(stored.halves)?);
        if can_put_back && written == self.old.value { Ok(Bits::EMPTY) } else { Err(Stop::GoesOn) }
    }

    fn mark(&mut self, _: Kind, _: Order) -> Result<(), Stop> {
        Ok(())
    }

    fn fail_check(&mut self, _: Fault) -> Result<(), Stop> {
        Err(Stop::GoesOn)
    }

    fn may_fail(&mut self) -> Result<(), Stop> {
        Err(Stop::GoesOn)
    }

    fn miss(&mut self, _: Miss) -> Stop {
        Stop::GoesOn
    }
}
