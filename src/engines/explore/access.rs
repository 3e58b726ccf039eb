//! Accesses, in program order: their events, their dependencies, and showing them to the model.
//!
//! An instruction is run again from its start after each choice, and finds in its slots what has been
//! decided. It changes its thread's registers and slot number only when all of it is done.

use super::choice::{Choice, Read, Updates};
use super::machine::{Machine, Pause, Slot, Status, Value};
use super::memory::Span;
use crate::engines::model::{Atomicity, Bits, Effect, EventId, Kind, Taint};
use crate::program::{Op, Order, Reg, RmwForm, RmwOp};

/// How many slots an access of `pieces` cells takes. Reads come first and then writes, but for the
/// choice that a store-exclusive has before its writes and a compare-and-swap after them.
pub(super) fn slots(op: &Op, pieces: u32) -> u32 {
    match op {
        Op::Rmw { .. } => 2 * pieces,
        Op::Cas { .. } => 2 * pieces + 1,
        Op::StoreExclusive { .. } => STORE_EXCLUSIVE_SLOTS,
        _ => pieces,
    }
}

/// Room for the most pieces, since a thread can run ahead of a failed one without knowing its address.
pub(super) const STORE_EXCLUSIVE_SLOTS: u32 = 1 + 8;

/// What the events of one instruction have in common.
#[derive(Clone, Copy)]
struct Access<const N: usize> {
    thread: usize,
    span: Span,
    address: Taint<N>,
    atomicity: Atomicity,
}

#[derive(Clone, Copy)]
struct Loaded<const N: usize> {
    events: Bits<N>,
    number: u64,
}

#[derive(Clone, Copy)]
struct Stored<const N: usize> {
    value: Value<N>,
    order: Order,
    /// Its first slot, within its instruction.
    offset: u32,
    /// The read whose update it is.
    paired: Bits<N>,
}

impl<const N: usize> Machine<'_, N> {
    /// Gives none if a read of it is postponed.
    #[inline]
    pub(super) fn access(
        &mut self,
        thread: usize,
        op: &Op,
        span: Span,
        address: Taint<N>,
    ) -> Result<Option<()>, Pause> {
        let access = Access { thread, span, address, atomicity: atomicity(op) };
        let mut accessed = true;
        match *op {
            Op::Store { src, order, .. } => {
                self.write(
                    &access,
                    Stored { value: self.get(thread, src), order, offset: 0, paired: Bits::EMPTY },
                )?;
            }
            Op::StoreExclusive { status, src, order, .. } => {
                accessed = self.store_exclusive(&access, status, self.get(thread, src), order)?;
            }
            _ => {
                let Some(loaded) = self.read(&access, self.updates(thread, op, span))? else {
                    return Ok(None);
                };
                let taint = self.use_read(&access, op, loaded)?;
                if let Some(dst) = op.destination() {
                    self.set_result(thread, dst, loaded.number, taint);
                }
            }
        }
        let state = &mut self.threads[thread];
        state.slot += slots(op, span.pieces);
        state.earlier_addresses |= address.any.when(accessed);
        Ok(Some(()))
    }

    fn updates(&self, thread: usize, op: &Op, span: Span) -> Updates {
        match *op {
            Op::Rmw { .. } => Updates::Always,
            Op::Cas { expected, width, .. } if span.pieces == 1 => {
                Updates::OnValue(width.cut(self.get(thread, expected).number))
            }
            _ => Updates::Unsure,
        }
    }

    /// Does the rest of an instruction that reads, and gives what its result depends on.
    #[inline]
    fn use_read(&mut self, access: &Access<N>, op: &Op, loaded: Loaded<N>) -> Result<Taint<N>, Pause> {
        let thread = access.thread;
        match *op {
            Op::Rmw { op, operand, width, order, form, .. } => {
                let read = self.commit_read(access, loaded.events, form.halves(order).0)?;
                let operand = self.get(thread, operand);
                let taint = if op == RmwOp::Exchange { operand.taint } else { operand.taint | read };
                let value = Value { number: op.apply(loaded.number, operand.number, width), taint };
                self.update(access, loaded, value, order, form).map(|write| read | write)
            }
            Op::Cas { expected, new, width, order, failure, form, .. } => {
                let expected = self.get(thread, expected);
                let succeeds = loaded.number == width.cut(expected.number);
                let read = self.commit_read(
                    access,
                    loaded.events,
                    if succeeds { form.halves(order).0 } else { failure },
                )?;
                let comparison = (read | expected.taint).picked();
                let mut value = self.get(thread, new);
                match form {
                    RmwForm::ExclusiveLoop => self.threads[thread].control |= comparison.any,
                    RmwForm::Single => value.taint = value.taint | comparison,
                }
                if !succeeds {
                    return Ok(read);
                }
                let write = self.update(access, loaded, value, order, form)?;
                let keeps_register =
                    form == RmwForm::Single && self.keeps_expected(access, expected.taint)?;
                Ok(if keeps_register { expected.taint | comparison } else { read | write })
            }
            Op::LoadExclusive { order, .. } => {
                self.threads[thread].reservation = Some((access.span, loaded.events));
                self.commit_read(access, loaded.events, order)
            }
            Op::Load { order, .. } => self.commit_read(access, loaded.events, order),
            _ => unreachable!("only these instructions read"),
        }
    }

    /// A successful `cas` on Arm may take its result from memory, or leave the equal value that its
    /// register has. The second orders less, unless that register has dependencies of its own.
    fn keeps_expected(&self, access: &Access<N>, expected: Taint<N>) -> Result<bool, Pause> {
        if self.traits.results_depend_on_writes || expected.any.is_empty() {
            return Ok(!self.traits.results_depend_on_writes);
        }
        self.chosen(access.thread, 2 * access.span.pieces)
    }

    fn chosen(&self, thread: usize, offset: u32) -> Result<bool, Pause> {
        let slot = self.threads[thread].slot + offset;
        match self.slot(thread, slot) {
            Slot::Chosen(answer) => Ok(answer),
            _ => Err(Pause::Choose(Choice::either(thread, slot))),
        }
    }

    /// Writes the second half of a read-modify-write, and gives what that adds to its result's taint.
    fn update(
        &mut self,
        access: &Access<N>,
        loaded: Loaded<N>,
        value: Value<N>,
        order: Order,
        form: RmwForm,
    ) -> Result<Taint<N>, Pause> {
        let stored =
            Stored { value, order: form.halves(order).1, offset: access.span.pieces, paired: loaded.events };
        let write = self.write(access, stored)?.when(self.traits.results_depend_on_writes);
        if form == RmwForm::ExclusiveLoop {
            self.threads[access.thread].control |= write;
            return Ok(Taint::default());
        }
        Ok(Taint::from(write))
    }

    /// Says whether it succeeds. One that fails is no access, and its address orders nothing.
    fn store_exclusive(
        &mut self,
        access: &Access<N>,
        status: Reg,
        value: Value<N>,
        order: Order,
    ) -> Result<bool, Pause> {
        let thread = access.thread;
        let reserved = self.threads[thread].reservation.filter(|(span, _)| *span == access.span);
        let write = match reserved {
            Some((_, paired)) if self.chosen(thread, 0)? => {
                self.write(access, Stored { value, order, offset: 1, paired })?
            }
            None if self.slot(thread, self.threads[thread].slot) == Slot::Chosen(true) => {
                return Err(Pause::Dead);
            }
            _ => {
                self.commit_marker(
                    thread,
                    Kind::FailedStoreExclusive { spurious: reserved.is_some() },
                    Order::Relaxed,
                )?;
                Bits::EMPTY
            }
        };
        let taint = Taint::from(write.when(self.traits.results_depend_on_writes));
        self.set_result(thread, status, u64::from(write.is_empty()), taint);
        self.threads[thread].reservation = None;
        Ok(!write.is_empty())
    }

    /// It takes one slot, for its choice.
    pub(super) fn spurious(&mut self, thread: usize, dst: Reg) -> Result<(), Pause> {
        let happens = self.chosen(thread, 0)?;
        self.commit_marker(thread, Kind::Spurious { happens }, Order::Relaxed)?;
        self.set(thread, dst, u64::from(happens), Taint::default());
        self.threads[thread].slot += 1;
        Ok(())
    }

    fn set_result(&mut self, thread: usize, dst: Reg, number: u64, taint: Taint<N>) {
        self.set(thread, dst, number, if self.tracks_dependencies { taint } else { Taint::default() });
    }

    /// Finds or asks for the source of each piece.
    #[inline]
    fn read(&mut self, access: &Access<N>, updates: Updates) -> Result<Option<Loaded<N>>, Pause> {
        let Access { thread, span, .. } = *access;
        let mut loaded = Loaded { events: Bits::EMPTY, number: 0 };
        for (cell, offset) in span.cells().zip(0..) {
            let site = self.site(thread, offset);
            let seen = match self.slot(thread, site.slot) {
                Slot::Event(event) => {
                    loaded.events.insert(event);
                    loaded.number |= self.graph.events[event].value << self.plan.memory.shift(span, cell);
                    continue;
                }
                Slot::Postponed { seen, .. } if !self.has_new_write(cell, seen) => {
                    self.threads[thread].status = Status::Postponed { cell, seen };
                    return Ok(None);
                }
                Slot::Postponed { seen, .. } => Some(seen),
                _ => None,
            };
            return Err(Pause::Choose(self.source_choice(Read { site, cell, seen, updates })));
        }
        Ok(Some(loaded))
    }

    /// Commits a read unless that is done, and gives what its value depends on.
    #[inline]
    fn commit_read(&mut self, access: &Access<N>, pieces: Bits<N>, order: Order) -> Result<Taint<N>, Pause> {
        if !pieces.meets(self.threads[access.thread].po) {
            self.graph.commit(Effect {
                order,
                atomicity: access.atomicity,
                address: access.address,
                ..self.effect(access.thread, pieces)
            });
            for piece in pieces.when(self.traits.load_buffering).iter() {
                if let Some(write) = self.graph.local_write_before(piece) {
                    self.graph.effects[piece].data =
                        self.graph.effects[write].data | self.graph.effects[write].address;
                }
            }
            self.admit(access.thread, pieces)?;
        }
        Ok(pieces.iter().fold(Taint::from(pieces), |taint, piece| taint | self.graph.effects[piece].data))
    }

    /// Finds or asks for the place of each piece, and commits them unless that is done.
    #[inline]
    fn write(&mut self, access: &Access<N>, stored: Stored<N>) -> Result<Bits<N>, Pause> {
        let (Access { thread, span, address, atomicity }, Stored { value, order, paired, .. }) =
            (*access, stored);
        let mut pieces = Bits::EMPTY;
        for (cell, offset) in span.cells().zip(stored.offset..) {
            let site = self.site(thread, offset);
            let Slot::Event(event) = self.slot(thread, site.slot) else {
                let piece = self.plan.memory.piece(span, cell, value.number);
                return Err(Pause::Choose(self.place_choice(site, cell, piece, !paired.is_empty())));
            };
            pieces.insert(event);
        }
        if !pieces.meets(self.threads[thread].po) {
            if !paired.iter().all(|read| self.is_atomic(read, pieces)) {
                return Err(Pause::Dead);
            }
            self.graph.commit(Effect {
                order,
                atomicity,
                address,
                paired,
                data: value.taint,
                ..self.effect(thread, pieces)
            });
            self.admit(thread, pieces)?;
        }
        Ok(pieces)
    }

    /// Whether only its own thread writes between `read` and its piece of `write`.
    fn is_atomic(&self, read: EventId, write: Bits<N>) -> bool {
        let graph = &self.graph;
        let later = &graph.cells[graph.events[read].cell].writes[graph.position(read)..];
        later
            .iter()
            .take_while(|next| !write.contains(**next))
            .all(|next| graph.same_thread(read).contains(*next))
    }

    /// Adds and commits an event that is no access.
    pub(super) fn commit_marker(&mut self, thread: usize, kind: Kind, order: Order) -> Result<(), Pause> {
        self.make_room()?;
        let event = Bits::only(self.graph.add_marker(self.site(thread, 0), kind));
        self.graph.commit(Effect { order, ..self.effect(thread, event) });
        self.admit(thread, event)
    }

    /// The effect of the thread's next event, as far as the thread alone decides it.
    #[inline]
    fn effect(&self, thread: usize, pieces: Bits<N>) -> Effect<N> {
        let state = &self.threads[thread];
        Effect {
            order: Order::Relaxed,
            atomicity: Atomicity::Ordinary,
            po: state.po,
            pieces,
            paired: Bits::EMPTY,
            address: Taint::default(),
            data: Taint::default(),
            control: state.control,
            earlier_addresses: state.earlier_addresses,
        }
    }

    #[inline]
    fn admit(&mut self, thread: usize, pieces: Bits<N>) -> Result<(), Pause> {
        if !self.model.admit(&self.graph, pieces) {
            return Err(Pause::Dead);
        }
        self.threads[thread].po |= pieces;
        let sets = &self.graph.committed;
        if self.traits.data_races && self.progress.race.is_none() && !sets.plain.is_empty() {
            let mut accesses = (pieces & (sets.reads | sets.writes)).iter();
            self.progress.race =
                accesses.find_map(|access| Some((self.model.races(&self.graph, access).first()?, access)));
        }
        Ok(())
    }
}

fn atomicity(op: &Op) -> Atomicity {
    match *op {
        Op::Rmw { form: RmwForm::Single, dst, .. } | Op::Cas { form: RmwForm::Single, dst, .. } => {
            dst.map_or(Atomicity::AmoWithoutResult, |_| Atomicity::Amo)
        }
        Op::Load { .. } | Op::Store { .. } => Atomicity::Ordinary,
        _ => Atomicity::Exclusive,
    }
}
