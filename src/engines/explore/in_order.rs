//! Runs one thread in program order: finds or asks for its events, and shows them to the model.

use super::aims::Stray;
use super::exploration::Limit;
use super::instruction::execute;
use super::machine::{Machine, Slot, Status};
use super::memory::{Memory, Miss, Span};
use super::pause::{Abort, Choice, Pause, Read, Updates};
use super::runner::{Access, Cursor, Decision, Loaded, Runner, Stored, Value};
use crate::engines::model::{Atomicity, Bits, Effect, EventId, Kind, Site, Taint, Traits};
use crate::program::{Fault, Order, Reg};

impl<const N: usize> Machine<'_, N> {
    /// Returns once the thread is no longer running.
    pub(super) fn run(&mut self, thread: usize) -> Result<(), Pause> {
        let (code, plan) = (&self.plan.program.threads[thread].code, &self.plan.threads[thread]);
        while self.threads[thread].status == Status::Running {
            let pc = self.threads[thread].cursor.pc;
            let Some(instruction) = code.get(pc as usize) else { return self.finish(thread) };
            match execute(&mut InOrder { machine: self, thread }, &instruction.op) {
                Ok(next) => self.threads[thread].cursor.pc = next,
                Err(Halt::Pause(pause)) => return Err(pause),
                Err(Halt::NotRunning) => break,
            }
            if plan.watches_loops {
                self.arrive(thread, Some(pc))?;
            }
        }
        Ok(())
    }

    /// Ends a thread before its time.
    pub(super) fn stop(&mut self, thread: usize) -> Result<(), Pause> {
        if !self.uncommitted(thread).is_empty() {
            // Only a failed store-exclusive can have a bad address and a thread that ran ahead of it.
            let pc = self.threads[thread].cursor.pc;
            return Err(Pause::Abort(Abort::Limit(Limit::Unsupported { thread, pc })));
        }
        self.threads[thread].status = Status::Stopped;
        Ok(())
    }
}

enum Halt {
    Pause(Pause),
    /// The thread's status says why.
    NotRunning,
}

impl From<Pause> for Halt {
    fn from(pause: Pause) -> Halt {
        Halt::Pause(pause)
    }
}

struct InOrder<'m, 'a, const N: usize> {
    machine: &'m mut Machine<'a, N>,
    thread: usize,
}

impl<const N: usize> Runner<N> for InOrder<'_, '_, N> {
    type Number = u64;
    type Stop = Halt;

    #[inline]
    fn memory(&self) -> &Memory<'_> {
        &self.machine.plan.memory
    }

    #[inline]
    fn traits(&self) -> Traits {
        self.machine.traits
    }

    #[inline]
    fn cursor(&self) -> &Cursor<N> {
        &self.machine.threads[self.thread].cursor
    }

    #[inline]
    fn cursor_mut(&mut self) -> &mut Cursor<N> {
        &mut self.machine.threads[self.thread].cursor
    }

    #[inline]
    fn register(&self, reg: Reg) -> Value<u64, N> {
        self.machine.register(self.thread, reg)
    }

    #[inline]
    fn set(&mut self, reg: Reg, value: Value<u64, N>) {
        let taint = if self.machine.tracks_dependencies { value.taint } else { Taint::default() };
        self.machine.set_register(self.thread, reg, Value { taint, ..value });
    }

    #[inline]
    fn combine(&self, a: u64, b: u64, op: impl Fn(u64, u64) -> u64) -> u64 {
        op(a, b)
    }

    #[inline]
    fn known(&self, number: u64) -> Result<u64, Halt> {
        Ok(number)
    }

    fn decide(&mut self, slot: u32, decision: Decision) -> Result<bool, Halt> {
        let possible = decision != Decision::StoreSucceeds { possible: false };
        match self.machine.slot(self.thread, slot) {
            Slot::Chosen(true) if !possible => Err(Pause::Dead.into()),
            Slot::Chosen(answer) => Ok(answer),
            _ if !possible => Ok(false),
            _ => Err(Pause::Choose(Choice::either(self.thread, slot)).into()),
        }
    }

    #[inline]
    fn read(&mut self, access: &Access<N>, slot: u32, updates: Updates) -> Result<Loaded<u64, N>, Halt> {
        let mut loaded = Loaded { events: Bits::EMPTY, halves: [0; 2] };
        for (cell, slot) in access.span.cells().zip(slot..) {
            let (site, machine) = (self.site(slot), &mut *self.machine);
            let seen = match machine.slot(site.thread, slot) {
                Slot::Event(event) => {
                    loaded.events.insert(event);
                    let (half, shift) = machine.plan.memory.place(access.span, cell);
                    loaded.halves[half] |= machine.graph.events[event].value << shift;
                    continue;
                }
                Slot::Postponed { seen, .. } if !machine.has_new_write(cell, seen) => {
                    machine.threads[site.thread].status = Status::Postponed { cell, seen };
                    return Err(Halt::NotRunning);
                }
                Slot::Postponed { seen, .. } => Some(seen),
                _ => None,
            };
            return Err(Pause::Choose(machine.source_choice(Read { site, cell, seen, updates })).into());
        }
        Ok(loaded)
    }

    #[inline]
    fn order_read(
        &mut self,
        access: &Access<N>,
        loaded: Loaded<u64, N>,
        order: Order,
    ) -> Result<Taint<N>, Halt> {
        let pieces = loaded.events;
        if !self.is_committed(pieces) {
            let effect = Effect { order, ..self.effect_of(access, pieces) };
            let graph = &mut self.machine.graph;
            graph.commit(effect);
            for piece in pieces.when(self.machine.traits.load_buffering).iter() {
                if let Some(write) = graph.local_write_before(piece) {
                    graph.effects[piece].data = graph.effects[write].data | graph.effects[write].address;
                }
            }
            self.admit(pieces)?;
        }
        let graph = &self.machine.graph;
        Ok(pieces.iter().fold(Taint::from(pieces), |taint, piece| taint | graph.effects[piece].data))
    }

    #[inline]
    fn write(&mut self, access: &Access<N>, stored: Stored<u64, N>) -> Result<Bits<N>, Halt> {
        let (span, Stored { halves, taint, order, slot, paired, .. }) = (access.span, stored);
        let mut pieces = Bits::EMPTY;
        for (cell, slot) in span.cells().zip(slot..) {
            let Slot::Event(event) = self.machine.slot(self.thread, slot) else {
                let piece = self.memory().piece(span, cell, halves);
                let choice = self.machine.place_choice(self.site(slot), cell, piece, !paired.is_empty());
                return Err(Pause::Choose(choice).into());
            };
            pieces.insert(event);
        }
        if !self.is_committed(pieces) {
            if !paired.iter().all(|read| self.is_atomic(read, pieces)) {
                return Err(Pause::Dead.into());
            }
            let effect = Effect { order, paired, data: taint, ..self.effect_of(access, pieces) };
            self.machine.graph.commit(effect);
            self.admit(pieces)?;
        }
        Ok(pieces)
    }

    fn mark(&mut self, kind: Kind, order: Order) -> Result<(), Halt> {
        self.machine.make_room()?;
        let site = self.site(self.cursor().slot);
        let event = Bits::only(self.machine.graph.add_marker(site, kind));
        let effect = Effect { order, ..self.effect(event) };
        self.machine.graph.commit(effect);
        self.admit(event)
    }

    fn fail_check(&mut self, fault: Fault) -> Result<(), Halt> {
        // What it has done ahead of the check is real, and must still be shown to the model.
        if self.machine.uncommitted(self.thread).is_empty() {
            return Err(self.miss(Miss::Fault(fault)));
        }
        self.record(fault);
        self.machine.threads[self.thread].has_failed = true;
        Ok(())
    }

    #[inline]
    fn expects_write(&self, span: Span) -> bool {
        self.machine.plan.threads[self.thread].footprint.expects_write(self.cursor().pc, span)
    }

    fn is_whole(&self, span: Span) -> bool {
        self.machine.plan.pairs.follows(span.first + 1)
    }

    #[cold]
    fn miss(&mut self, miss: Miss) -> Halt {
        let (thread, pc) = (self.thread, self.cursor().pc);
        match miss {
            Miss::Fault(fault) => self.record(fault),
            Miss::Unsupported => {
                _ = self.machine.progress.limit.get_or_insert(Limit::Unsupported { thread, pc })
            }
            Miss::TooCoarse { location, grain } => {
                return Pause::Abort(Abort::TooCoarse { location, grain }).into();
            }
            Miss::Stray(span) => return Pause::Abort(Abort::Stray(Stray { thread, pc, span })).into(),
        }
        self.machine.stop(thread).map_or_else(Halt::Pause, |()| Halt::NotRunning)
    }
}

impl<const N: usize> InOrder<'_, '_, N> {
    #[inline]
    fn site(&self, slot: u32) -> Site {
        Site { thread: self.thread, slot, pc: self.cursor().pc }
    }

    #[inline]
    fn is_committed(&self, pieces: Bits<N>) -> bool {
        pieces.meets(self.machine.threads[self.thread].po)
    }

    fn record(&mut self, fault: Fault) {
        let pc = self.cursor().pc;
        self.machine.progress.fault.get_or_insert((self.thread, pc, fault));
    }

    /// Whether only its own thread writes between `read` and its piece of `write`.
    fn is_atomic(&self, read: EventId, write: Bits<N>) -> bool {
        let graph = &self.machine.graph;
        let later = &graph.cells[graph.events[read].cell].writes[graph.position(read)..];
        later
            .iter()
            .take_while(|next| !write.contains(**next))
            .all(|next| graph.same_thread(read).contains(*next))
    }

    /// The effect of the thread's next event, as far as the thread alone decides it.
    #[inline]
    fn effect(&self, pieces: Bits<N>) -> Effect<N> {
        let state = &self.machine.threads[self.thread];
        Effect {
            order: Order::Relaxed,
            atomicity: Atomicity::Ordinary,
            po: state.po,
            pieces,
            paired: Bits::EMPTY,
            address: Taint::default(),
            data: Taint::default(),
            control: state.cursor.control,
            earlier_addresses: state.cursor.earlier_addresses,
        }
    }

    #[inline]
    fn effect_of(&self, access: &Access<N>, pieces: Bits<N>) -> Effect<N> {
        let mut effect =
            Effect { atomicity: access.atomicity, address: access.address, ..self.effect(pieces) };
        if access.is_beside_last {
            let (graph, first) = (&self.machine.graph, self.cursor().slot);
            let accesses = effect.po & (graph.committed.reads | graph.committed.writes);
            effect.po -= accesses.filter(|event| graph.events[event].site.slot >= first);
        }
        effect
    }

    #[inline]
    fn admit(&mut self, pieces: Bits<N>) -> Result<(), Halt> {
        let machine = &mut *self.machine;
        if !machine.model.admit(&machine.graph, pieces) {
            return Err(Pause::Dead.into());
        }
        machine.threads[self.thread].po |= pieces;
        let sets = &machine.graph.committed;
        if machine.traits.data_races && machine.progress.race.is_none() && !sets.plain.is_empty() {
            let mut accesses = (pieces & (sets.reads | sets.writes)).iter();
            machine.progress.race = accesses
                .find_map(|access| Some((machine.model.races(&machine.graph, access).first()?, access)));
        }
        Ok(())
    }
}
