//! Load buffering. When every thread waits for a write that is not there, one may run ahead of its
//! read, as far as the values that it lacks allow, to make a write that another waits for.
//!
//! On Arm and RISC-V no write overtakes a read that decides its value, a branch before it or an
//! earlier address, so a walk that ends at the first unknown branch or address misses nothing. What a
//! walk adds is only checked for coherence. The model sees it when the thread gets there in order.

use super::access::{STORE_EXCLUSIVE_SLOTS, slots};
use super::choice::{Choice, Question, Read, Updates};
use super::machine::{Abort, Machine, Pause, Slot, Status};
use super::memory::{CellMask, Miss, Span};
use super::plan::ThreadPlan;
use super::{Dependencies, Limit};
use crate::engines::model::Site;
use crate::program::{Address, Op, Operand, Order, Reg, RmwForm, RmwOp, Width};

/// The most instructions in one walk. Only nested loops that never touch memory come near it.
const LONGEST_WALK: u32 = 1 << 22;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Known {
    Value(u64),
    /// It needs a choice that can be made now.
    Soon,
    /// It needs a postponed read. Copies of one value have the same tag.
    Blocked(u32),
}

/// Buffers that walks reuse.
#[derive(Default)]
pub(super) struct Scratch {
    registers: Vec<Known>,
    /// By loop: whether its current turn may have changed memory.
    dirty: Vec<bool>,
}

/// Why a walk ends.
enum End {
    /// A write that is waited for may lie ahead.
    Useful,
    Useless,
    Abort(Abort),
}

impl<const N: usize> Machine<'_, N> {
    pub(super) fn run_ahead(&mut self) -> Pause {
        let mut scratch = std::mem::take(&mut self.scratch);
        let pause = (0..self.plan.threads.len()).find_map(|thread| self.walk(thread, &mut scratch));
        self.scratch = scratch;
        pause.unwrap_or_else(|| {
            let may_guess =
                self.plan.options.dependencies == Dependencies::Removed && self.progress.guess.is_none();
            if may_guess && (0..self.plan.threads.len()).any(|thread| self.wanted_from(thread).is_some()) {
                let options = 0..self.plan.threads.len() * self.plan.guesses().len();
                return Pause::Choose(Choice { question: Question::Guess, options });
            }
            Pause::Dead
        })
    }

    /// The cells that other threads wait for, if `thread` may write one ahead of its postponed read.
    pub(super) fn wanted_from(&self, thread: usize) -> Option<CellMask> {
        let Status::Postponed { cell: own, .. } = self.threads[thread].status else { return None };
        let is_waiting = |other: &usize| {
            *other != thread && matches!(self.threads[*other].status, Status::Postponed { .. })
        };
        let mut wanted = CellMask::default();
        for slot in (0..self.plan.threads.len()).filter(is_waiting).flat_map(|other| self.open_slots(other)) {
            match *slot {
                // A write stays behind a read of its own cell.
                Slot::Postponed { cell, .. } if cell != own => wanted |= CellMask::only(cell),
                _ => {}
            }
        }
        self.plan.threads[thread].may_overtake[self.threads[thread].pc as usize]
            .meets(wanted)
            .then_some(wanted)
    }

    fn walk(&self, thread: usize, scratch: &mut Scratch) -> Option<Pause> {
        let wanted = self.wanted_from(thread)?;
        let plan = &self.plan.threads[thread];
        scratch.registers.clear();
        scratch.registers.extend(
            (0..plan.registers as u32).map(|reg| Known::Value(self.get(thread, Reg(reg).into()).number)),
        );
        scratch.dirty.clear();
        scratch
            .dirty
            .extend((0..plan.flow.loops.len()).map(|index| !self.is_quiet(self.turn(thread, index))));
        let mut walk = Walk {
            machine: self,
            plan,
            scratch,
            site: self.site(thread, 0),
            reservation: self.threads[thread].reservation.map(|(span, _)| span),
            wanted,
            first: None,
            coming_cells: CellMask::default(),
            steps: 0,
        };
        loop {
            match walk.step() {
                Ok(()) => {}
                Err(End::Useful) => return walk.first.map(Pause::Choose),
                Err(End::Useless) => return None,
                Err(End::Abort(abort)) => return Some(Pause::Abort(abort)),
            }
        }
    }
}

struct Walk<'w, 'a, const N: usize> {
    machine: &'w Machine<'a, N>,
    plan: &'w ThreadPlan,
    scratch: &'w mut Scratch,
    site: Site,
    reservation: Option<Span>,
    wanted: CellMask,
    /// The first thing on the way that can be decided now.
    first: Option<Choice>,
    /// The cells of the writes passed that are not in the graph, and need no postponed read.
    coming_cells: CellMask,
    steps: u32,
}

impl<const N: usize> Walk<'_, '_, N> {
    fn get(&self, operand: Operand) -> Known {
        match operand {
            Operand::Reg(reg) => self.scratch.registers[reg.index()],
            Operand::Const(value) => Known::Value(value),
        }
    }

    fn combine(&self, a: Known, b: Known, op: impl Fn(u64, u64) -> u64) -> Known {
        match (a, b) {
            (Known::Value(a), Known::Value(b)) => Known::Value(op(a, b)),
            (Known::Blocked(_), _) | (_, Known::Blocked(_)) => Known::Blocked(self.steps),
            _ => Known::Soon,
        }
    }

    /// A value without which the walk cannot go on.
    fn need(&self, known: Known) -> Result<u64, End> {
        match known {
            Known::Value(value) => Ok(value),
            Known::Soon => Err(End::Useful),
            Known::Blocked(_) => Err(End::Useless),
        }
    }

    fn step(&mut self) -> Result<(), End> {
        let pc = self.site.pc;
        if !self.plan.may_overtake[pc as usize].meets(self.wanted) {
            return Err(End::Useless);
        }
        self.steps += 1;
        if self.steps > LONGEST_WALK {
            return Err(End::Abort(Abort::Limit(Limit::Unroll { thread: self.site.thread, pc })));
        }
        let op = &self.machine.plan.program.threads[self.site.thread].code[pc as usize].op;
        let result = self.result(op)?;
        if let Some(dst) = op.destination() {
            self.scratch.registers[dst.index()] = result;
        }
        self.site.pc = match *op {
            Op::Jump { target } => target,
            Op::Branch { condition, target } if self.need(self.get(condition))? != 0 => target,
            _ => pc + 1,
        };
        self.plan.flow.loop_at(self.site.pc).map_or(Ok(()), |index| self.reach_loop(index, pc))
    }

    /// What `op` puts in its destination, if it has one.
    fn result(&mut self, op: &Op) -> Result<Known, End> {
        let nothing = Known::Value(0);
        Ok(match *op {
            Op::Move { src, .. } => self.get(src),
            Op::Binary { op, lhs, rhs, .. } => {
                self.combine(self.get(lhs), self.get(rhs), |a, b| op.apply(a, b))
            }
            Op::Extend { src, width, signed, .. } => {
                self.combine(self.get(src), nothing, |a, _| width.extend(a, signed))
            }
            Op::Select { condition, then, otherwise, .. } => match self.get(condition) {
                Known::Value(condition) => self.get(if condition != 0 { then } else { otherwise }),
                unknown => self.combine(unknown, nothing, |a, _| a),
            },
            Op::Check { condition, .. } if self.get(condition) == nothing => return Err(End::Useless),
            Op::Unsupported => return Err(End::Useless),
            Op::ClearExclusive => {
                self.reservation = None;
                nothing
            }
            Op::Spurious { .. } => {
                let Site { thread, slot, .. } = self.site;
                let Slot::Chosen(happens) = self.machine.slot(thread, slot) else {
                    self.first.get_or_insert(Choice::either(thread, slot));
                    return Err(End::Useful);
                };
                self.site.slot += 1;
                Known::Value(u64::from(happens))
            }
            Op::StoreExclusive { src, address, width, order, .. } => {
                let status = self.store_exclusive(address, width, self.get(src), order)?;
                self.site.slot += STORE_EXCLUSIVE_SLOTS;
                status
            }
            _ => {
                let Some((address, width)) = op.access() else { return Ok(nothing) };
                let span = self.span(address, width, op.may_write())?;
                let result = self.access(op, span)?;
                self.site.slot += slots(op, span.pieces);
                result
            }
        })
    }

    fn span(&self, address: Address, width: Width, writes: bool) -> Result<Span, End> {
        let computed = self.need(self.get(address.operand()))?;
        self.machine.plan.memory.resolve(address, computed, width, writes).map_err(|miss| match miss {
            Miss::TooCoarse { location, grain } => End::Abort(Abort::TooCoarse { location, grain }),
            Miss::Fault(_) | Miss::Misaligned => End::Useless,
        })
    }

    fn access(&mut self, op: &Op, span: Span) -> Result<Known, End> {
        match *op {
            Op::Load { order, .. } => self.read(span, order.acquires()),
            Op::LoadExclusive { order, .. } => {
                self.reservation = Some(span);
                self.read(span, order.acquires())
            }
            Op::Store { src, order, .. } => {
                self.write(span, 0, self.get(src), order, None).map(|()| Known::Value(0))
            }
            Op::Rmw { dst, op, operand, width, order, .. } => {
                let (old, operand) = (self.read(span, dst.is_some() && order.acquires())?, self.get(operand));
                let new = match op {
                    RmwOp::Exchange => self.combine(operand, operand, |a, _| width.cut(a)),
                    _ => self.combine(old, operand, |a, b| op.apply(a, b, width)),
                };
                self.write(span, span.pieces, new, order, Some(old)).map(|()| old)
            }
            Op::Cas { dst, expected, new, width, order, failure, form, .. } => {
                let old = self.read(span, dst.is_some() && order.acquires() && failure.acquires())?;
                let equal = self.combine(old, self.get(expected), |a, b| u64::from(a == width.cut(b)));
                if form == RmwForm::ExclusiveLoop {
                    self.need(equal)?;
                }
                if equal != Known::Value(0) {
                    self.write(
                        span,
                        span.pieces,
                        self.combine(equal, self.get(new), |_, b| width.cut(b)),
                        order,
                        Some(old),
                    )?;
                }
                Ok(old)
            }
            _ => unreachable!("only these and a store-exclusive access memory"),
        }
    }

    /// Gives the status. A failure needs no address.
    fn store_exclusive(
        &mut self,
        address: Address,
        width: Width,
        value: Known,
        order: Order,
    ) -> Result<Known, End> {
        let Site { thread, slot, .. } = self.site;
        match (self.reservation.take(), self.machine.slot(thread, slot)) {
            (None, _) | (_, Slot::Chosen(false)) => Ok(Known::Value(1)),
            (Some(reserved), Slot::Chosen(true)) if reserved == self.span(address, width, true)? => {
                self.write(reserved, 1, value, order, None).map(|()| Known::Value(0))
            }
            (_, Slot::Chosen(true)) => Err(End::Useless),
            _ => {
                self.first.get_or_insert(Choice::either(thread, slot));
                Err(End::Useful)
            }
        }
    }

    fn read(&mut self, span: Span, acquires: bool) -> Result<Known, End> {
        let (machine, mut value) = (self.machine, Known::Value(0));
        for (cell, slot) in span.cells().zip(self.site.slot..) {
            let site = Site { slot, ..self.site };
            let piece = match machine.slot(site.thread, slot) {
                Slot::Event(event) => Known::Value(machine.graph.events[event].value),
                Slot::Postponed { seen, .. } if !machine.has_new_write(cell, seen) => {
                    if self.coming_cells.contains(cell) {
                        Known::Soon
                    } else if acquires {
                        return Err(End::Useless);
                    } else {
                        machine.guess_at(site).map_or(Known::Blocked(0), Known::Value)
                    }
                }
                undecided => {
                    let seen = if let Slot::Postponed { seen, .. } = undecided { Some(seen) } else { None };
                    self.first.get_or_insert_with(|| {
                        machine.source_choice(Read { site, cell, seen, updates: Updates::Unsure })
                    });
                    Known::Soon
                }
            };
            value =
                self.combine(value, piece, |low, high| low | high << machine.plan.memory.shift(span, cell));
        }
        Ok(value)
    }

    /// `old` is what the same instruction has read.
    fn write(
        &mut self,
        span: Span,
        offset: u32,
        value: Known,
        order: Order,
        old: Option<Known>,
    ) -> Result<(), End> {
        let machine = self.machine;
        if !matches!(value, Known::Value(_)) || old != Some(value) {
            self.scratch.dirty.fill(true);
        }
        for (cell, slot) in span.cells().zip(self.site.slot + offset..) {
            let site = Site { slot, ..self.site };
            match (machine.slot(site.thread, slot), value) {
                (Slot::Event(_), _) | (_, Known::Blocked(_)) => continue,
                (_, Known::Value(value)) => {
                    let piece = machine.plan.memory.piece(span, cell, value);
                    self.first.get_or_insert_with(|| machine.place_choice(site, cell, piece, false));
                }
                (_, Known::Soon) => {}
            }
            // A write that must stay behind is no use to another thread, but its own may read it early.
            self.coming_cells |= CellMask::only(cell);
            if self.wanted.contains(cell) && !order.releases() {
                return Err(End::Useful);
            }
        }
        Ok(())
    }

    /// Counts turns as `turns` will, and ends at a wait, after which the thread does nothing.
    fn reach_loop(&mut self, index: usize, from: u32) -> Result<(), End> {
        let counter = self.plan.loop_registers[index];
        let mut turns = 0;
        if self.plan.flow.loops[index].latches.contains(&from) {
            let unchanged = |(live, copy): (Reg, Reg)| {
                self.get(live.into()) != Known::Soon && self.get(live.into()) == self.get(copy.into())
            };
            turns = self.need(self.get(counter.into()))? + 1;
            let waits = !self.scratch.dirty[index] && self.plan.copies(index).all(unchanged);
            if waits || turns > u64::from(self.machine.plan.options.unroll) {
                return Err(End::Useless);
            }
        }
        self.scratch.dirty[index] = false;
        self.scratch.registers[counter.index()] = Known::Value(turns);
        for (live, copy) in self.plan.copies(index) {
            self.scratch.registers[copy.index()] = self.get(live.into());
        }
        Ok(())
    }
}
