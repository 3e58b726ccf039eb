//! Whether parked threads can ever end.
//!
//! In time every thread sees the latest write to each cell, and nothing fails spuriously for ever. So the
//! threads are run on from where they were parked, on the final values and in every interleaving. It is a
//! hang if none of them can reach its end.

use rustc_hash::{FxHashMap, FxHashSet};

use super::instruction::execute;
use super::machine::{Machine, Status};
use super::memory::{Memory, Miss, Span};
use super::pause::Updates;
use super::plan::Plan;
use super::runner::{Access, Cursor, Decision, Loaded, Reservation, Runner, Stored, Value};
use crate::engines::model::{Bits, EventId, Kind, Taint, Traits};
use crate::program::{Fault, Order, Reg};

/// The most states that are tried for one answer, and the most answers that are remembered.
const MOST_STATES: usize = 1 << 13;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prognosis {
    /// A thread can end, or fail in a way that the search finds for itself.
    CanEnd,
    Hangs,
    /// There are too many states.
    Unknown,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct State {
    /// By cell.
    values: Vec<u64>,
    threads: Vec<Parked>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
struct Parked {
    thread: usize,
    pc: u32,
    /// The dead ones are 0.
    registers: Vec<u64>,
    reserved: Option<Span>,
}

#[derive(Default)]
pub(super) struct Prognoses(FxHashMap<State, Prognosis>);

impl Prognoses {
    /// For a complete execution in which every thread has ended or is parked.
    pub(super) fn of<const N: usize>(&mut self, machine: &Machine<N>) -> Prognosis {
        if self.0.len() > MOST_STATES {
            self.0.clear();
        }
        *self
            .0
            .entry(State::of(machine))
            .or_insert_with_key(|state| state.prognosis(machine.plan, machine.traits))
    }
}

impl State {
    fn of<const N: usize>(machine: &Machine<N>) -> State {
        let graph = &machine.graph;
        let is_latest = |read: EventId| {
            (graph.writes_after(graph.events[read].cell, graph.position(read)) - graph.same_thread(read))
                .is_empty()
        };
        let parked = |thread: usize| {
            let (cursor, registers) =
                (&machine.threads[thread].cursor, machine.plan.program.threads[thread].registers);
            let mut parked = Parked {
                thread,
                pc: cursor.pc,
                registers: (0..registers).map(|reg| machine.register(thread, Reg(reg)).number).collect(),
                reserved: cursor
                    .reservation
                    .filter(|held| held.read.iter().all(is_latest))
                    .map(|held| held.span),
            };
            parked.forget_dead_registers(machine.plan);
            parked
        };
        let is_parked = |thread: &usize| matches!(machine.threads[*thread].status, Status::Parked { .. });
        State {
            values: (0..graph.cells.len()).map(|cell| graph.final_value(cell)).collect(),
            threads: (0..machine.plan.threads.len()).filter(is_parked).map(parked).collect(),
        }
    }

    fn prognosis(&self, plan: &Plan, traits: Traits) -> Prognosis {
        let mut seen = FxHashSet::from_iter([self.clone()]);
        // Each state with the thread that moved last. It goes on while that leads somewhere new.
        let mut open = vec![(self.clone(), 0)];
        while let Some((state, last)) = open.pop() {
            if seen.len() > MOST_STATES {
                return Prognosis::Unknown;
            }
            let count = state.threads.len();
            for index in (last..last + count).rev().map(|index| index % count) {
                let mut next = state.clone();
                if next.step(index, plan, traits).is_err() {
                    return Prognosis::CanEnd;
                }
                if seen.insert(next.clone()) {
                    open.push((next, index));
                }
            }
        }
        Prognosis::Hangs
    }

    /// Runs a thread up to its next access or turn.
    fn step(&mut self, index: usize, plan: &Plan, traits: Traits) -> Result<(), Ends> {
        let Parked { thread, pc, reserved, .. } = self.threads[index];
        let code = &plan.program.threads[thread].code;
        let reservation = reserved.map(|span| Reservation { span, read: Bits::EMPTY });
        let cursor = Cursor { pc, reservation, ..Cursor::default() };
        let mut runner = Latest { plan, traits, state: self, index, cursor };
        loop {
            let op = &code[runner.cursor.pc as usize].op;
            runner.cursor.pc = execute(&mut runner, op)?;
            let next = code.get(runner.cursor.pc as usize).ok_or(Ends)?;
            if next.op.access().is_some() || plan.threads[thread].flow.loop_at(runner.cursor.pc).is_some() {
                break;
            }
        }
        let (cursor, parked) = (runner.cursor, &mut self.threads[index]);
        (parked.pc, parked.reserved) = (cursor.pc, cursor.reservation.map(|held| held.span));
        parked.forget_dead_registers(plan);
        Ok(())
    }
}

impl Parked {
    fn forget_dead_registers(&mut self, plan: &Plan) {
        let flow = &plan.threads[self.thread].flow;
        for (value, reg) in self.registers.iter_mut().zip((0..).map(Reg)) {
            if !flow.is_live(self.pc, reg) {
                *value = 0;
            }
        }
    }
}

struct Ends;

/// Runs one thread of a state. It makes no events, so its sets of them are all empty.
struct Latest<'s> {
    plan: &'s Plan<'s>,
    traits: Traits,
    state: &'s mut State,
    index: usize,
    cursor: Cursor<1>,
}

impl Runner<1> for Latest<'_> {
    type Number = u64;
    type Stop = Ends;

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

    fn register(&self, reg: Reg) -> Value<u64, 1> {
        Value { number: self.state.threads[self.index].registers[reg.index()], taint: Taint::default() }
    }

    fn set(&mut self, reg: Reg, value: Value<u64, 1>) {
        self.state.threads[self.index].registers[reg.index()] = value.number;
    }

    fn combine(&self, a: u64, b: u64, op: impl Fn(u64, u64) -> u64) -> u64 {
        op(a, b)
    }

    fn known(&self, number: u64) -> Result<u64, Ends> {
        Ok(number)
    }

    fn decide(&mut self, _: u32, decision: Decision) -> Result<bool, Ends> {
        Ok(decision == Decision::StoreSucceeds { possible: true })
    }

    fn read(&mut self, access: &Access<1>, _: u32, _: Updates) -> Result<Loaded<u64, 1>, Ends> {
        let mut halves = [0; 2];
        for cell in access.span.cells() {
            let (half, shift) = self.plan.memory.place(access.span, cell);
            halves[half] |= self.state.values[cell] << shift;
        }
        Ok(Loaded { events: Bits::EMPTY, halves })
    }

    fn order_read(&mut self, _: &Access<1>, _: Loaded<u64, 1>, _: Order) -> Result<Taint<1>, Ends> {
        Ok(Taint::default())
    }

    fn write(&mut self, access: &Access<1>, stored: Stored<u64, 1>) -> Result<Bits<1>, Ends> {
        for cell in access.span.cells() {
            self.state.values[cell] = self.plan.memory.piece(access.span, cell, stored.halves);
            // This thread's own reservation is in its cursor.
            for parked in &mut self.state.threads {
                parked.reserved.take_if(|span| span.cells().contains(&cell));
            }
        }
        Ok(Bits::EMPTY)
    }

    fn mark(&mut self, _: Kind, _: Order) -> Result<(), Ends> {
        Ok(())
    }

    fn fail_check(&mut self, _: Fault) -> Result<(), Ends> {
        Err(Ends)
    }

    fn miss(&mut self, _: Miss) -> Ends {
        Ends
    }
}
