//! One look ahead of a thread's postponed read, for something to decide that leads to a wanted write.

use smallvec::SmallVec;

use super::aims::Stray;
use super::exploration::Limit;
use super::history::{Reading, Visit};
use super::instruction::execute;
use super::machine::{Machine, Slot};
use super::memory::{CellMask, Memory, Miss, Span};
use super::pause::{Abort, Choice, Read, Updates};
use super::plan::ThreadPlan;
use super::runner::{Access, Cursor, Decision, Loaded, Runner, Stored, Value};
use super::scratch::{Known, Passed, Scratch};
use crate::engines::model::{Bits, CellId, Kind, Site, Taint, Traits};
use crate::program::{Checkpoint, Fault, Order, Reg};

/// The most instructions in one walk. Only nested loops that never touch memory come near it.
const LONGEST_WALK: u32 = 1 << 22;

pub(super) enum End {
    /// A wanted write may lie ahead, and this is the first thing on the way that can be decided.
    Useful(Choice),
    Useless,
    BeyondUnroll(Limit),
    BeyondYields(Limit),
    Abort(Abort),
}

pub(super) fn walk<const N: usize>(
    machine: &Machine<N>,
    thread: usize,
    wanted: CellMask,
    scratch: &mut Scratch<N>,
) -> End {
    let plan = &machine.plan.threads[thread];
    let known = |Value { number, taint }| Value { number: Known::Value(number), taint };
    let registers = 0..machine.plan.program.threads[thread].registers;
    scratch.registers.clear();
    scratch.registers.extend(registers.map(|reg| known(machine.register(thread, Reg(reg)))));
    scratch.turns.clear();
    scratch.turns.extend((0..plan.flow.loops.len()).map(|index| machine.turns[plan.first_loop + index]));
    scratch.history.truncate(0);
    scratch.readings.clear();
    let mut walk = Walk {
        machine,
        plan,
        scratch,
        thread,
        cursor: machine.threads[thread].cursor,
        wanted,
        first: None,
        coming_cells: CellMask::default(),
        blocked_cells: SmallVec::new(),
        steps: 0,
        put_back: None,
        passed: Passed::default(),
        kept_for_a_check: None,
        idle_turns: 0,
        knows_dependencies: true,
    };
    loop {
        match walk.step() {
            Ok(()) => {}
            Err(Stop::Undecided) => return walk.first.map_or(End::Useless, End::Useful),
            Err(Stop::End(end)) => return end,
        }
    }
}

enum Stop {
    /// It cannot tell before what it has passed is decided.
    Undecided,
    End(End),
}

const USELESS: Stop = Stop::End(End::Useless);

struct Walk<'w, 'a, const N: usize> {
    machine: &'w Machine<'a, N>,
    plan: &'w ThreadPlan<'a>,
    scratch: &'w mut Scratch<N>,
    thread: usize,
    cursor: Cursor<N>,
    wanted: CellMask,
    /// The first thing on the way that can be decided now.
    first: Option<Choice>,
    /// The cells of the writes passed that are not in the graph, and need no postponed read.
    coming_cells: CellMask,
    /// The cells whose last write passed needs a postponed read. So does whatever reads them.
    blocked_cells: SmallVec<[CellId; 4]>,
    steps: u32,
    /// The update of the last read that nobody could need: it puts the same value back, and the thread's
    /// own later reads are no freer for seeing it.
    put_back: Option<(Span, [u64; 2])>,
    passed: Passed,
    /// The visit that ended a turn which is needed only if a check in it fails.
    kept_for_a_check: Option<usize>,
    idle_turns: u32,
    /// Not after a compare-and-swap that may have gone either way.
    knows_dependencies: bool,
}

impl<const N: usize> Walk<'_, '_, N> {
    fn step(&mut self) -> Result<(), Stop> {
        let (thread, from) = (self.thread, self.cursor.pc);
        if !self.plan.footprint.may_overtake[from as usize].meets(self.wanted) {
            return Err(USELESS);
        }
        self.steps += 1;
        if self.steps > LONGEST_WALK {
            return Err(Stop::End(End::Abort(Abort::Limit(Limit::Unroll { thread, pc: from }))));
        }
        let machine = self.machine;
        let pc = execute(self, &machine.plan.program.threads[thread].code[from as usize].op)?;
        self.cursor.pc = pc;
        if let Some(index) = self.plan.flow.loop_at(pc) {
            let turns = &mut self.scratch.turns[index];
            *turns = self.plan.turns_on_arrival(index, Some(from), *turns);
            // One more than the bound may yet turn out to have been idle.
            if *turns - machine.plan.options.unroll.min(*turns) > 1 {
                return Err(self.once_decided(End::BeyondUnroll(Limit::Unroll { thread, pc })));
            }
        }
        let checkpoint = self.plan.flow.checkpoint_at(pc).filter(|_| machine.plan.options.waits);
        checkpoint.map_or(Ok(()), |checkpoint| self.reach_checkpoint(checkpoint))
    }

    fn once_decided(&self, end: End) -> Stop {
        if self.first.is_some() { Stop::Undecided } else { Stop::End(end) }
    }

    /// Ends at an idle turn that is spare whatever else happens.
    fn reach_checkpoint(&mut self, checkpoint: &Checkpoint) -> Result<(), Stop> {
        let (thread, Cursor { pc, reservation, .. }) = (self.thread, self.cursor);
        let Scratch { registers, history, readings, .. } = &mut *self.scratch;
        let reservation = reservation.filter(|_| checkpoint.reservation_is_live);
        let visit = Visit { thread, pc, reservation, progress: self.passed };
        let now = history.push(visit, checkpoint.live.iter().map(|reg| registers[reg.index()]));
        let Some(then) = history.repeated_by(now).next() else { return Ok(()) };

        let graph = &self.machine.graph;
        let reading = |read| {
            let passed = readings.iter().find(|reading| reading.pieces.contains(read));
            passed.copied().unwrap_or_else(|| Reading::committed(graph, read))
        };
        if history.progress(then).writes == self.passed.writes
            && self.knows_dependencies
            && history.keeps_dependencies(then, now, graph, reading)
        {
            // An execution needs only one turn to fail in.
            if history.progress(then).checks == self.passed.checks
                || self.kept_for_a_check.is_some_and(|end| end <= then)
            {
                return Err(self.once_decided(End::Useless));
            }
            self.kept_for_a_check.get_or_insert(now);
        }
        self.idle_turns += 1;
        if self.idle_turns > self.machine.plan.yields {
            return Err(self.once_decided(End::BeyondYields(Limit::Wait { thread, pc })));
        }
        Ok(())
    }

    /// A write to `cell` stays behind a postponed read, and so do all later ones.
    fn hold_back(&mut self, cell: CellId, is_blocked: bool) {
        if self.machine.plan.memory.cells.len() <= CellMask::BITS {
            self.wanted.remove(cell);
        }
        self.blocked_cells.extend(is_blocked.then_some(cell));
    }

    fn site(&self, slot: u32) -> Site {
        Site { thread: self.thread, slot, pc: self.cursor.pc }
    }
}

impl<const N: usize> Runner<N> for Walk<'_, '_, N> {
    type Number = Known;
    type Stop = Stop;

    fn memory(&self) -> &Memory<'_> {
        &self.machine.plan.memory
    }

    fn traits(&self) -> Traits {
        self.machine.traits
    }

    fn cursor(&self) -> &Cursor<N> {
        &self.cursor
    }

    fn cursor_mut(&mut self) -> &mut Cursor<N> {
        &mut self.cursor
    }

    fn register(&self, reg: Reg) -> Value<Known, N> {
        self.scratch.registers[reg.index()]
    }

    fn set(&mut self, reg: Reg, value: Value<Known, N>) {
        let taint = if self.machine.tracks_dependencies { value.taint } else { Taint::default() };
        self.scratch.registers[reg.index()] = Value { taint, ..value };
    }

    fn combine(&self, a: Known, b: Known, op: impl Fn(u64, u64) -> u64) -> Known {
        match (a, b) {
            (Known::Value(a), Known::Value(b)) => Known::Value(op(a, b)),
            (Known::Blocked(_), _) | (_, Known::Blocked(_)) => Known::Blocked(self.steps),
            _ => Known::Soon,
        }
    }

    fn known(&self, number: Known) -> Result<u64, Stop> {
        match number {
            Known::Value(value) => Ok(value),
            Known::Soon => Err(Stop::Undecided),
            Known::Blocked(_) => Err(USELESS),
        }
    }

    fn decide(&mut self, slot: u32, decision: Decision) -> Result<bool, Stop> {
        let possible = decision != Decision::StoreSucceeds { possible: false };
        match self.machine.slot(self.thread, slot) {
            Slot::Chosen(true) if !possible => Err(USELESS),
            Slot::Chosen(answer) => Ok(answer),
            _ if !possible => Ok(false),
            _ => {
                self.first.get_or_insert(Choice::either(self.thread, slot));
                Err(Stop::Undecided)
            }
        }
    }

    fn read(&mut self, access: &Access<N>, slot: u32, _: Updates) -> Result<Loaded<Known, N>, Stop> {
        let (machine, span) = (self.machine, access.span);
        let mut loaded = Loaded { events: Bits::EMPTY, halves: [Known::Value(0); 2] };
        for (cell, slot) in span.cells().zip(slot..) {
            let site = self.site(slot);
            let piece = match machine.slot(site.thread, slot) {
                Slot::Event(event) => {
                    loaded.events.insert(event);
                    Known::Value(machine.graph.events[event].value)
                }
                _ if self.blocked_cells.contains(&cell) => Known::Blocked(0),
                Slot::Postponed { seen, .. } if !machine.has_new_write(cell, seen) => {
                    if self.coming_cells.contains(cell) {
                        Known::Soon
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
            let (half, shift) = machine.plan.memory.place(span, cell);
            loaded.halves[half] = self.combine(loaded.halves[half], piece, |low, high| low | high << shift);
        }
        Ok(loaded)
    }

    /// Dependencies through memory are left out. They tell no two turns apart that write nothing new.
    fn order_read(
        &mut self,
        access: &Access<N>,
        loaded: Loaded<Known, N>,
        order: Order,
    ) -> Result<Taint<N>, Stop> {
        let value = self.either(loaded.halves[0], loaded.halves[1]);
        let is_guessed = loaded.events.is_empty() && value != Known::Soon;
        if access.acquires(order) && (is_guessed || matches!(value, Known::Blocked(_))) {
            return Err(USELESS);
        }
        self.put_back = match self.both_known(loaded.halves) {
            Ok(halves) if access.can_put_back(order, self.traits()) => Some((access.span, halves)),
            _ => None,
        };
        if self.plan.watches_loops {
            self.scratch.readings.push(Reading { pieces: loaded.events, order, address: access.address });
        }
        Ok(Taint::from(loaded.events))
    }

    fn write(&mut self, access: &Access<N>, stored: Stored<Known, N>) -> Result<Bits<N>, Stop> {
        let (machine, span, value) =
            (self.machine, access.span, self.either(stored.halves[0], stored.halves[1]));
        let last_read = self.scratch.readings.last().map(|reading| reading.pieces);
        let updates = !stored.paired.is_empty() && last_read == Some(stored.paired);
        let puts_back = self
            .put_back
            .take()
            .is_some_and(|old| updates && (old.0, old.1.map(Known::Value)) == (span, stored.halves));
        self.passed.writes += u32::from(!puts_back);
        self.knows_dependencies &= stored.is_certain;

        let mut pieces = Bits::EMPTY;
        for (cell, slot) in span.cells().zip(stored.slot..) {
            let site = self.site(slot);
            let is_blocked = matches!(value, Known::Blocked(_));
            self.blocked_cells.retain(|blocked| *blocked != cell);
            if stored.is_certain && (is_blocked || stored.order.releases()) {
                self.hold_back(cell, is_blocked);
            }
            match (machine.slot(site.thread, slot), value) {
                (Slot::Event(event), _) => {
                    pieces.insert(event);
                    continue;
                }
                (_, Known::Blocked(_)) => continue,
                (_, Known::Value(_)) => {
                    let piece = machine.plan.memory.piece(span, cell, self.both_known(stored.halves)?);
                    self.first.get_or_insert_with(|| machine.place_choice(site, cell, piece, false));
                }
                (_, Known::Soon) => {}
            }
            // A write that must stay behind is no use to another thread, but its own may read it early.
            self.coming_cells |= CellMask::only(cell);
            if self.wanted.contains(cell) && !stored.order.releases() {
                return Err(Stop::Undecided);
            }
        }
        Ok(pieces)
    }

    fn mark(&mut self, _: Kind, _: Order) -> Result<(), Stop> {
        Ok(())
    }

    fn fail_check(&mut self, _: Fault) -> Result<(), Stop> {
        Err(USELESS)
    }

    fn may_fail(&mut self) -> Result<(), Stop> {
        self.passed.checks += 1;
        Ok(())
    }

    fn expects_write(&self, span: Span) -> bool {
        self.plan.footprint.expects_write(self.cursor.pc, span)
    }

    fn miss(&mut self, miss: Miss) -> Stop {
        match miss {
            Miss::TooCoarse { location, grain } => {
                Stop::End(End::Abort(Abort::TooCoarse { location, grain }))
            }
            Miss::Stray(span) => {
                Stop::End(End::Abort(Abort::Stray(Stray { thread: self.thread, pc: self.cursor.pc, span })))
            }
            Miss::Fault(_) | Miss::Unsupported => USELESS,
        }
    }
}
